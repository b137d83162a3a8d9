"""Work that is done behind ingestion. It is safe to run in several processes at once."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import close_old_connections, connection

from events_app.alerts import figures, outbox, sender
from events_app.ingest.processes import PROCESSES
from events_app.insight import review
from events_app.insight.failures import grouping
from events_app.maintenance import repricing
from events_app.reading import packed_index
from events_app.search import index
from replay_project.server.middleware import requests_in_progress
from sessions_app import retention, sessions
from sessions_app.writing import Round
from sharing_app import gallery

logger = logging.getLogger(__name__)

_PRUNED_AT_ONCE = 20
_IDLE_SECONDS = 0.25
_LONGEST_DELAY_SECONDS = 5


def _index() -> bool:
    """In an ingest process if there are any, so that the server's own interpreter is left to requests."""
    return PROCESSES.run_aside(index.catch_up) is Round.FULL


def _index_a_full_round() -> bool:
    """Ingest processes wait at SQLite's one lock for much of a rush, and the index can use that time."""
    return bool(PROCESSES) and index.has_a_full_round() and _index()


# Each chore, and the seconds until it is next due. One that returns something true has more to do, and runs again.
_CHORES: dict[Callable[[], object], float] = {
    _index: 0.5,
    lambda: review.catch_up() is Round.FULL: 1,
    figures.catch_up: 3,
    outbox.tidy: 60,
    gallery.catch_up: 2,
    repricing.catch_up: 2,
    packed_index.catch_up: 2,
    retention.mark_stale: 15,
    sessions.finish_deletions: 10,
    grouping.forget_empty_groups: 60,
    lambda: retention.prune(_PRUNED_AT_ONCE): 300,
}


def run(stop: threading.Event) -> None:
    due = dict.fromkeys(_CHORES, 0.0)
    while not stop.is_set():
        if min(due.values()) > 0:
            _wait_for_a_lull(stop)
        for chore, interval in _CHORES.items():
            if due[chore] <= time.monotonic():
                due[chore] = 0 if _has_more_after(chore) else time.monotonic() + interval
        close_old_connections()


def _wait_for_a_lull(stop: threading.Event) -> None:
    """A burst of requests goes first. Under lasting load, upkeep runs all the same until it has caught up."""
    stop.wait(_IDLE_SECONDS)
    deadline = time.monotonic() + _LONGEST_DELAY_SECONDS
    while requests_in_progress and time.monotonic() < deadline:
        if not _has_more_after(_index_a_full_round):
            stop.wait(_IDLE_SECONDS / 5)


def _has_more_after(chore: Callable[[], object]) -> bool:
    try:
        return bool(chore())
    except Exception:
        logger.exception("Upkeep failed, and will be tried again.")
        connection.close()
        return False


def start_in_background() -> None:
    threading.Thread(target=run, args=[threading.Event()], name="upkeep", daemon=True).start()
    threading.Thread(target=sender.run, args=[threading.Event()], name="alerts", daemon=True).start()
