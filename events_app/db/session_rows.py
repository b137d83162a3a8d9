"""Locks and saves a session for a batch. For rows this wide, the ORM takes longer to write a query than to run it."""

from collections.abc import Sequence
from typing import Any

from django.db import connection, connections

from sessions_app.access import as_uuid
from sessions_app.models import FormerName, Project, Session


def locked(project: Project, name: str) -> Session | None:
    """Within a write transaction: the session with this id or, failing that, this external id or former name."""
    query = f"SELECT * FROM {Session._meta.db_table} WHERE project_id = %s AND {{}} = %s AND deleted_at IS NULL"
    query += " FOR UPDATE" * connection.features.has_select_for_update
    by_id = Session.objects.raw(query.format("id"), [project.pk, as_id.hex]) if (as_id := as_uuid(name)) else ()
    found = by_id or Session.objects.raw(query.format("external_id"), [project.pk, name])
    if not found:
        formerly = f"id IN (SELECT session_id FROM {FormerName._meta.db_table} WHERE name = %s)"
        found = Session.objects.raw(query.replace("{} = %s", formerly), [project.pk, str(as_id or name)])
    for session in found:
        session.project = project
        return session
    return None


def save(session: Session, names: Sequence[str]) -> None:
    database = connections["default"]
    fields: list[Any] = [Session._meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    values = [field.get_db_prep_save(getattr(session, field.attname), database) for field in fields]
    with database.cursor() as cursor:
        cursor.execute(f"UPDATE {Session._meta.db_table} SET {changes} WHERE id = %s", [*values, session.pk.hex])
