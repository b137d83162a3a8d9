from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

_ROWS_AT_ONCE = 16


@contextmanager
def streamed(rows: QuerySet, at_once: int = _ROWS_AT_ONCE) -> Iterator[Iterator[Any]]:
    """A query's rows, a few at a time, so that a reader who stops early never holds the rest."""
    # Outside a transaction, PostgreSQL would work out the whole result first. SQLite's would take the write lock.
    holding = transaction.atomic() if connection.vendor == "postgresql" else nullcontext()
    with holding, closing(rows.iterator(at_once)) as iterator:  # type: ignore[type-var]
        yield iterator
