"""Work that is done behind ingestion. It is safe to run in several processes at once."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import connection

from events_app.insight import review
from events_app.search import index
from sessions_app import retention
from sharing_app import gallery

logger = logging.getLogger(__name__)

_PRUNED_AT_ONCE = 20
_IDLE_SECONDS = 0.25

# Each chore, and the seconds until it is next due. One that returns something true has more to do, and runs again.
_CHORES: dict[Callable[[], object], float] = {
    index.catch_up: 0.5,
    review.catch_up: 1,
    gallery.catch_up: 2,
    retention.mark_stale: 15,
    lambda: retention.prune(_PRUNED_AT_ONCE): 300,
}


def run(stop: threading.Event) -> None:
    due = dict.fromkeys(_CHORES, 0.0)
    while not stop.wait(0 if min(due.values()) == 0 else _IDLE_SECONDS):
        for chore, interval in _CHORES.items():
            if due[chore] <= time.monotonic():
                due[chore] = 0 if _has_more_after(chore) else time.monotonic() + interval
        # An open SQLite connection saves each request's own from setting the write-ahead log up and down again.
        if connection.vendor != "sqlite":
            connection.close()


def _has_more_after(chore: Callable[[], object]) -> bool:
    try:
        return bool(chore())
    except Exception:
        logger.exception("Upkeep failed, and will be tried again.")
        connection.close()
        return False


def start_in_background() -> None:
    threading.Thread(target=run, args=[threading.Event()], name="upkeep", daemon=True).start()
