"""Deletes files that nothing holds: those of a write that was rolled back, or of a deletion that storage missed."""

import re
import time
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage

from events_app.ingest.bus import shards
from events_app.ingest.bus.entries import PENDING_FOLDER
from events_app.models import Blob
from events_app.storage import blobs
from sessions_app.writing import write_transaction

# Anything else in the bucket is not ours, and is left alone.
_BLOB = re.compile(r"[0-9a-f]{2}/([0-9a-f]{64})(?:\.preview)?")
_PENDING_FILE = re.compile(rf"{PENDING_FOLDER}[0-9a-f]{{32}}")
_DRAFT = re.compile(r"\w+/\.draft-\w+")


def orphans(older_than_seconds: float) -> list[str]:
    """A young file may belong to a request that is still under way."""
    storage: Any = default_storage
    cut_off = time.time() - older_than_seconds
    with blobs.storage_errors(), shards.redis_errors():
        return [name for name, written in storage.files() if written <= cut_off and _is_orphan(name)]


def _is_orphan(name: str) -> bool:
    if blob := _BLOB.fullmatch(name):
        return not Blob.objects.filter(pk=blob[1], holdings__isnull=False).exists()
    if _PENDING_FILE.fullmatch(name):
        # With no Redis to ask, a pending file may still be awaited.
        return bool(settings.REDIS_URL) and not shards.is_awaited(name)
    return bool(_DRAFT.fullmatch(name))


def delete(name: str) -> None:
    if blob := _BLOB.fullmatch(name):
        # Its row is the lock that keeps away a request that brings the same file just now.
        with write_transaction():
            Blob.objects.get_or_create(pk=blob[1], defaults={"size": 0})
            blobs.delete_unheld([blob[1]])
    else:
        with blobs.storage_errors():
            default_storage.delete(name)
