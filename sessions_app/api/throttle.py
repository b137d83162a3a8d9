import logging
import time
from functools import cache
from typing import Any

from django.conf import settings
from django.core.cache import BaseCache, caches
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from sessions_app.models import ApiKey

logger = logging.getLogger(__name__)


@cache
def _counters() -> BaseCache:
    """One for the process. Django's own is made for each request, with a new connection to Redis."""
    return caches.create_connection("default")


class RequestsPerMinute(BaseThrottle):
    """A counter for each key, user or address. DRF's own throttles keep a list of times, too slow at this rate."""

    def allow_request(self, request: Request, view: Any) -> bool:
        if isinstance(request.auth, ApiKey):
            who = f"key-{request.auth.prefix}"
        else:
            who = f"user-{request.user.pk}" if request.user.is_authenticated else request.META.get("REMOTE_ADDR", "")
        counter = f"runreel-rate:{who}:{int(time.time() // 60)}"
        try:
            count = 1 if _counters().add(counter, 1, timeout=120) else _counters().incr(counter)
        except Exception as error:
            # Recording matters more than counting it.
            logger.warning("The rate limit is not being enforced: %s", error)
            return True
        return count <= settings.RUNREEL_REQUESTS_PER_MINUTE

    def wait(self) -> float:
        return 60 - time.time() % 60
