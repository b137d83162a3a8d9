"""Whether the database can take a write."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.db import InterfaceError, OperationalError, connection

from events_app.models import WriteProbe
from runreel.errors import Unavailable
from sessions_app.writing import write_transaction

OLDEST_SQLITE = (3, 35)
_LEAST_FREE_BYTES = 2**20
_PROBE_SECONDS = 1
# After a failure, a probe is as large as a batch: a nearly full disk can still take a few bytes.
_DOUBT_SECONDS, _DOUBTING_PROBE_BYTES = 300, 2 * 2**20


@dataclass
class _Writes:
    succeeded: float = float("-inf")
    failed: float = float("-inf")


_last = _Writes()


@contextmanager
def noting_the_outcome() -> Iterator[None]:
    try:
        yield
    except (OperationalError, InterfaceError):
        _last.failed = time.monotonic()
        raise
    _last.succeeded = time.monotonic()


def check() -> None:
    """Raises if a write would fail now. One is tried, unless one has just succeeded."""
    if pool := getattr(connection, "pool", None):
        # Sooner than a request would give up, so that the answer comes before the prober's own patience ends.
        pool.open()
        with pool.connection(timeout=1) as pooled:
            pooled.execute("SELECT 1")
    elif shutil.disk_usage(Path(connection.settings_dict["NAME"]).parent).free < _LEAST_FREE_BYTES:
        raise Unavailable("The disk is full.")
    now = time.monotonic()
    is_in_doubt = now - _last.failed < _DOUBT_SECONDS
    if now - _last.succeeded > _PROBE_SECONDS or _last.failed > _last.succeeded:
        with noting_the_outcome(), write_transaction():
            padding = os.urandom(_DOUBTING_PROBE_BYTES if is_in_doubt else 16)
            WriteProbe.objects.create(padding=padding).delete()


def is_too_old() -> bool:
    return connection.vendor == "sqlite" and sqlite3.sqlite_version_info < OLDEST_SQLITE


def pool_figures() -> dict[str, int]:
    """psycopg's own; none on SQLite."""
    pool = getattr(connection, "pool", None)
    return pool.get_stats() if pool else {}
