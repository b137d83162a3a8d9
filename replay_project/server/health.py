import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from events_app.db import health as database
from events_app.ingest.bus import shards
from runreel import __version__

logger = logging.getLogger(__name__)


def health(request: HttpRequest) -> JsonResponse:
    """The process is up."""
    return JsonResponse({"status": "ok", "version": __version__})


@never_cache
def readiness(request: HttpRequest) -> JsonResponse:
    """503 if events cannot be taken. Other faults are `degraded`: taking every server out would mend nothing."""
    storage: Any = default_storage
    probes = {"database": database.check, "storage": storage.check}
    if settings.REDIS_URL:
        probes["redis"] = shards.client().ping
    answers = {name: _answers(name, probe) for name, probe in probes.items()}
    can_record = answers["redis" if settings.RUNREEL_BUS else "database"]
    status = "ok" if all(answers.values()) else "degraded" if can_record else "unavailable"
    return JsonResponse({"status": status, **answers}, status=200 if can_record else 503)


def _answers(name: str, probe: Callable[[], object]) -> bool:
    try:
        probe()
    except Exception as error:
        logger.warning("The readiness check of the %s failed: %s", name, error)
        return False
    return True
