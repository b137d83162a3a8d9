import json
import uuid
from collections.abc import Sequence

from django.db import connection

from events_app.db import bulk
from events_app.models import SessionTally, ToolDay


def tally_of(session_id: uuid.UUID) -> list[list] | None:
    """What a session has added so far. Every review asks, and the ORM is slow to write the question."""
    return next((json.loads(text) for (text,) in bulk.select(SessionTally, session_id, ("counts",), "true")), None)


def add_tally(session_id: uuid.UUID, counts: list[list]) -> None:
    bulk.insert(SessionTally, session_id, ("counts",), [(json.dumps(counts),)])


def add_calls(rows: Sequence[tuple]) -> None:
    """Rows are project, day, name, bucket, failed and calls. The ORM's upsert cannot add to a count."""
    table = ToolDay._meta.db_table
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table} (project_id, day, name, bucket, failed, calls) VALUES (%s, %s, %s, %s, %s, %s) "
            f"ON CONFLICT (project_id, day, name, bucket, failed) DO UPDATE SET calls = {table}.calls + excluded.calls",
            rows,
        )
