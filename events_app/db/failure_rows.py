"""What every review asks of failures and their groups. The ORM would take longer to write it than it takes to run."""

import uuid
from collections.abc import Iterable
from typing import NamedTuple

from django.db import connection

from events_app.db.bulk import among, select
from events_app.models import Event, Failure, FailureGroup, Retracted
from sessions_app.models import Session

_EVENTS, _FAILURES, _GROUPS = (model._meta.db_table for model in (Event, Failure, FailureGroup))


class Placed(NamedTuple):
    """A failure, without its words."""

    row: int
    source: int
    time: int
    group: int


def placed(session_id: uuid.UUID) -> list[Placed]:
    return list(map(Placed._make, select(Failure, session_id, Placed._fields, "true")))


def with_groups(session_id: uuid.UUID) -> list[tuple]:
    with connection.cursor() as cursor:
        cursor.execute(
            f'SELECT f."row", f.seq, f."time", f.source, f.error, g.digest, g.tool, g.message FROM {_FAILURES} f '
            f"JOIN {_GROUPS} g ON g.id = f.group_id WHERE f.session_id = %s",
            [session_id.hex],
        )
        return cursor.fetchall()


def events_in_rows(session: Session, rows: Iterable[int]) -> list[tuple[int, int, str, int]]:
    """The timestamp, seq, phase and row of those that stand, in replay order."""
    condition = f"{among('row', rows)} AND seq + 0 <= {session.last_seq:d}"
    if session.retracted_count:
        same = f"r.session_id = {_EVENTS}.session_id AND r.seq = {_EVENTS}.seq"
        condition += f" AND NOT EXISTS (SELECT 1 FROM {Retracted._meta.db_table} r WHERE {same})"
    return sorted(select(Event, session.pk, ("timestamp", "seq", "phase", "row"), condition))


def locked_groups(project_id: int, digests: Iterable[int], ids: Iterable[int] = ()) -> list[FailureGroup]:
    """Those with these digests, and those with these ids. Sorted, so that two sessions cannot deadlock."""
    # No group has the digest or the id 0, and a list may not be empty.
    condition = f"(project_id = %s AND {among('digest', (0, *digests))}) OR {among('id', (0, *ids))}"
    lock = "" if connection.vendor == "sqlite" else "FOR UPDATE"
    names = [field.attname for field in FailureGroup._meta.concrete_fields]
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {', '.join(names)} FROM {_GROUPS} WHERE {condition} ORDER BY id + 0 {lock}", [project_id]
        )
        return [FailureGroup.from_db(connection.alias, names, row) for row in cursor.fetchall()]


def add_group(group: FailureGroup) -> bool:
    """Sets its id, unless another server has made the same group meanwhile."""
    names = ("project_id", "digest", "tool", "message", "state", "state_time", "returned_time")
    # Django runs on versions of SQLite that have no RETURNING.
    returning = "" if connection.vendor == "sqlite" else "RETURNING id"
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {_GROUPS} ({', '.join(names)}) VALUES ({', '.join(['%s'] * len(names))}) "
            f"ON CONFLICT DO NOTHING {returning}",
            [getattr(group, name) for name in names],
        )
        if cursor.rowcount:
            group.pk = cursor.fetchone()[0] if returning else cursor.lastrowid
    return group.pk is not None
