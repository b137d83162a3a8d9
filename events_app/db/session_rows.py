"""Locks and saves a session for a batch. For rows this wide, the ORM takes longer to write a query than to run it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from django.db import connections

from sessions_app.access import as_uuid
from sessions_app.models import FormerName, Project, Session

_FIELDS: Sequence[Any] = Session._meta.concrete_fields
_SELECT = "SELECT {} FROM {} WHERE project_id = %s AND deleted_at IS NULL".format(
    ", ".join(f'"{field.column}"' for field in _FIELDS), Session._meta.db_table
)
_FORMERLY = f"id IN (SELECT session_id FROM {FormerName._meta.db_table} WHERE name = %s)"


def locked(project: Project, name: str) -> Session | None:
    """Within a write transaction: the session with this id or, failing that, this external id or former name."""
    database, as_id = connections["default"], as_uuid(name)
    ways = [("id = %s", as_id.hex)] if as_id else []
    locking = " FOR UPDATE" * database.features.has_select_for_update
    with database.cursor() as cursor:
        for condition, value in (*ways, ("external_id = %s", name), (_FORMERLY, str(as_id or name))):
            cursor.execute(f"{_SELECT} AND {condition}{locking}", [project.pk, value])
            for row in cursor.fetchall():
                values = list(row)
                for at, column, convert in _converters():
                    values[at] = convert(values[at], column, database)
                session = Session.from_db(database.alias, [], values)
                session.project = project
                return session
    return None


@cache
def _converters() -> list[tuple[int, Any, Callable[..., Any]]]:
    """The ORM's own, which it would look up again for each query."""
    database = connections["default"]
    return [
        (at, column, convert)
        for at, column in enumerate(field.cached_col for field in _FIELDS)
        for convert in (*database.ops.get_db_converters(column), *column.get_db_converters(database))
    ]


def save(session: Session, names: Sequence[str]) -> None:
    database = connections["default"]
    fields: list[Any] = [Session._meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    values = [field.get_db_prep_save(getattr(session, field.attname), database) for field in fields]
    with database.cursor() as cursor:
        cursor.execute(f"UPDATE {Session._meta.db_table} SET {changes} WHERE id = %s", [*values, session.pk.hex])
