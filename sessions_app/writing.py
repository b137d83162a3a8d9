"""Write transactions."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from django.db import connection, transaction

from sessions_app.models import Session

T = TypeVar("T")

# SQLite has one writer, and makes the others sleep and retry. Queueing here instead keeps their waits short and fair.
_sqlite_writer = threading.RLock()


@contextmanager
def write_transaction() -> Iterator[None]:
    with _sqlite_writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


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
