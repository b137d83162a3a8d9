"""Tells SQLite's query planner that a session can be long.

With no statistics, or with those of an installation of short sessions, it expects a few rows for each session. It then
scans a whole session where another index would go straight to the row. Fixed figures give the same plans everywhere.
"""

from typing import Any

from django.db import connections

from events_app.models import Citation, Event, IndexedPassage, ModelCall, ModelMessage, Retracted, Step

_MODELS = (Event, Step, ModelCall, ModelMessage, Citation, IndexedPassage, Retracted)
_ROWS = 10_000_000
_ROWS_A_SESSION = 10_000


def set_planner_statistics(using: str, **kwargs: Any) -> None:
    connection = connections[using]
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        # This makes the table of statistics if it is missing, and later reloads it.
        cursor.execute("ANALYZE sqlite_schema")
        for table in (model._meta.db_table for model in _MODELS):
            cursor.execute("DELETE FROM sqlite_stat1 WHERE tbl = %s", [table])
            indexes = cursor.execute("SELECT name, partial FROM pragma_index_list(%s)", [table]).fetchall()
            for index, is_partial in indexes:
                [(columns,)] = cursor.execute("SELECT count(*) FROM pragma_index_info(%s)", [index]).fetchall()
                # Every whole index begins with the session, and its next column picks out about one row.
                figures = [_ROWS, 1 if is_partial else _ROWS_A_SESSION, *[1] * (columns - 1)]
                cursor.execute(
                    "INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", [table, index, " ".join(map(str, figures))]
                )
        cursor.execute("ANALYZE sqlite_schema")
