"""Inserts plain tuples. Building a model instance for each would halve the rate of ingestion."""

import uuid
from collections.abc import Sequence
from typing import Any

from django.db import connection, models


def insert(
    model: type[models.Model],
    session_id: uuid.UUID,
    columns: Sequence[str],
    rows: Sequence[Sequence[Any]],
    replacing_on: str | None = None,
) -> None:
    """Insert a session's rows, JSON as text. With `replacing_on`, a row with that column's value is updated."""
    if not rows:
        return
    quote = connection.ops.quote_name
    names = [quote(column) for column in columns]
    target = f"{model._meta.db_table} (session_id, {', '.join(names)})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql" and not replacing_on:
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row((session_id.hex, *row))
            return
        sql = f"INSERT INTO {target} VALUES (%s{', %s' * len(names)})"
        if replacing_on:
            updates = ", ".join(f"{name} = excluded.{name}" for name in names)
            sql += f" ON CONFLICT (session_id, {quote(replacing_on)}) DO UPDATE SET {updates}"
        owner = session_id.hex
        cursor.executemany(sql, [(owner, *row) for row in rows])
