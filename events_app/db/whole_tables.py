"""Reading and replacing whole tables, for backups."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.core.management.color import no_style
from django.db import connection, connections, transaction

_ROWS_AT_ONCE = 500


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query sees the database as the first one did, and no writer waits."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    # An atomic block would take SQLite's one write lock.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def replace_rows(model: Any, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
    """Returns how many there were. Not through `bulk_create`, which would overwrite every `auto_now_add` field."""
    database, count = connections["default"], 0
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields, table = [by_name[name] for name in names], database.ops.quote_name(model._meta.db_table)
    columns = ", ".join(database.ops.quote_name(field.column) for field in fields)
    values = (
        [field.get_db_prep_save(field.to_python(value), database) for field, value in zip(fields, row, strict=True)]
        for row in rows
    )
    with database.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table}")
        while some := list(islice(values, _ROWS_AT_ONCE)):
            cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})", some)
            count += len(some)
        for statement in database.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
    return count
