from collections.abc import Sequence

from django.db import connection

from events_app.models import ToolDay


def add_calls(rows: Sequence[tuple]) -> None:
    """Rows are project, day, name, bucket, failed and calls. The ORM's upsert cannot add to a count."""
    table = ToolDay._meta.db_table
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table} (project_id, day, name, bucket, failed, calls) VALUES (%s, %s, %s, %s, %s, %s) "
            f"ON CONFLICT (project_id, day, name, bucket, failed) DO UPDATE SET calls = {table}.calls + excluded.calls",
            rows,
        )
