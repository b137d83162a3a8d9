"""Write transactions."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TypeVar

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from sessions_app.models import Session

T = TypeVar("T")
_FIRST_PIECE, _LARGEST_PIECE = 100, 2000
_PIECE_SECONDS = 0.05

# SQLite has one writer, and makes the others sleep and retry. Queueing here instead keeps their waits short and fair.
_sqlite_writer = threading.Lock()
_is_turn_shared = threading.Event()


class Round(IntEnum):
    """What a round of upkeep found to do. Only a full one leaves a backlog, and only an empty one is false."""

    EMPTY = 0
    PARTIAL = 1
    FULL = 2


def share_turns_with_other_processes() -> None:
    """From now on, writers also queue at a lock on the database's folder. Not on Windows."""
    _is_turn_shared.set()


def _take_turn(turn: ExitStack) -> None:
    turn.enter_context(_sqlite_writer)
    if _is_turn_shared.is_set():
        import fcntl

        folder = os.open(Path(connection.settings_dict["NAME"]).parent, os.O_RDONLY)
        turn.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)


@contextmanager
def write_transaction() -> Iterator[None]:
    takes_turn = connection.vendor == "sqlite" and not connection.in_atomic_block
    with ExitStack() as turn:
        if takes_turn:
            _take_turn(turn)
        with transaction.atomic():
            if takes_turn:
                # The turn ends before any other work that waits for the commit, which can be long.
                transaction.on_commit(turn.close)
            yield


@contextmanager
def short_transaction() -> Iterator[None]:
    """One of the many pieces of a long job. The pause after it lets in writers of other processes, which only poll."""
    with write_transaction():
        began = time.monotonic()
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep((time.monotonic() - began) / 3)


def delete_in_pieces(rows: QuerySet) -> None:
    """As many at a time as keep a transaction short, however large they are."""
    count = _FIRST_PIECE
    while some := list(rows.values_list("pk", flat=True)[:count]):
        with short_transaction():
            began = time.monotonic()
            rows.model._base_manager.filter(pk__in=some).delete()
            is_quick = time.monotonic() - began < _PIECE_SECONDS
        count = min(count * 2, _LARGEST_PIECE) if is_quick else max(count // 2, 1)


def lock(session: Session) -> Session:
    """Within a write transaction: the session as it stands, held against other writers."""
    locked = Session.objects.select_for_update().get(pk=session.pk)
    locked.project = session.project
    return locked


def write_each(items: Sequence[T], write: Callable[[T], None]) -> None:
    """One transaction on SQLite, where each costs a flush; one an item on PostgreSQL, where two locks can deadlock."""
    for group in [items] if items and connection.vendor == "sqlite" else [[item] for item in items]:
        with write_transaction():
            for item in group:
                write(item)


def not_being_scrubbed() -> Q:
    return Q(scrub_lease=None) | Q(scrub_lease__lte=timezone.now())
