"""Plain SQL for the rows that ingestion handles by the hundred. Through the ORM, it would run at half the rate."""

import uuid
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any

from django.db import connection, models

# Within SQLite's limit on a statement's parameters.
_MOST_VALUES = 30_000


def insert(
    model: type[models.Model],
    session_id: uuid.UUID,
    fields: Sequence[str],
    rows: Sequence[Sequence[Any]],
    replacing_on: str | None = None,
) -> None:
    """Insert rows of one session, JSON as text. With `replacing_on`, a row with that column's value is updated."""
    if not rows:
        return
    names = _quoted(model, fields)
    target = f"{model._meta.db_table} (session_id, {', '.join(names)})"
    updates = ", ".join(f"{name} = excluded.{name}" for name in names)
    conflict = f'ON CONFLICT (session_id, "{replacing_on}") DO UPDATE SET {updates}' if replacing_on else ""
    if connection.vendor == "sqlite":
        insert_in_sqlite(target, rows, conflict, leading=[session_id.hex])
        return
    owned = [(session_id.hex, *row) for row in rows]
    with connection.cursor() as cursor:
        if replacing_on:
            cursor.executemany(f"INSERT INTO {target} VALUES (%s{', %s' * len(names)}) {conflict}", owned)
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in owned:
                copy.write_row(row)


def insert_in_sqlite(target: str, rows: Sequence[Sequence[Any]], ending: str = "", leading: Sequence[str] = ()) -> None:
    """Many rows a statement. `executemany` gives up the GIL for each row, and waits for it with the write lock held.

    The `leading` values begin every row, and are passed once.
    """
    count = _MOST_VALUES // len(rows[0])
    marks = [*(f"?{number + 1}" for number in range(len(leading))), *"?" * len(rows[0])]
    values = f"({', '.join(marks)})"
    # Django's cursor would rewrite each of the thousands of placeholders.
    with connection.wrap_database_errors:
        for start in range(0, len(rows), count):
            some = rows[start : start + count]
            statement = f"INSERT INTO {target} VALUES {', '.join([values] * len(some))} {ending}"
            connection.connection.execute(statement, [*leading, *chain(*some)])


def select(
    model: type[models.Model],
    session_id: uuid.UUID,
    fields: Sequence[str],
    condition: str,
    values: Sequence[str | int] = (),
) -> list[tuple]:
    """The rows of one session that meet a condition. Recorded text must go in `values`."""
    query = f"SELECT {', '.join(_quoted(model, fields))} FROM {model._meta.db_table} WHERE session_id = %s"
    with connection.cursor() as cursor:
        cursor.execute(f"{query} AND {condition}", [session_id.hex, *values])
        return cursor.fetchall()


def select_among(
    model: type[models.Model],
    session_id: uuid.UUID,
    fields: Sequence[str],
    column: str,
    numbers: Collection[int],
    ending: str = "",
) -> list[tuple]:
    """A lone number goes as a parameter, so that the database can use its last plan again."""
    if len(numbers) == 1:
        return select(model, session_id, fields, f'"{column}" = %s {ending}', list(numbers))
    return select(model, session_id, fields, f"{among(column, numbers)} {ending}")


def among(column: str, numbers: Iterable[int]) -> str:
    return f'"{column}" IN ({", ".join(f"{number:d}" for number in numbers)})'


def _quoted(model: Any, fields: Sequence[str]) -> list[str]:
    return [f'"{model._meta.get_field(name).column}"' for name in fields]
