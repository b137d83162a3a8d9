"""What each batch looks up. The ORM would take longer to write these queries than the database takes to run them."""

import uuid
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from django.db import connection

from events_app.db import bulk
from events_app.models import Event, ModelMessage, Retracted
from runreel.schema.event_types import RowKind
from sessions_app.models import Session

_NUMBERS_A_QUERY = 10_000


class StoredVersion(NamedTuple):
    id_hash: int
    digest: int
    row: int
    seq: int


def stored_versions(session: Session, id_hashes: Collection[int]) -> list[StoredVersion]:
    """Every stored event that has one of these ids."""
    rows = bulk.select_among(Event, session.pk, StoredVersion._fields, "key", id_hashes)
    return list(map(StoredVersion._make, rows))


def event_columns(session: Session, fields: Sequence[str], seqs: Collection[int]) -> list[tuple]:
    return bulk.select_among(Event, session.pk, fields, "seq", seqs)


def retracted_among(session: Session, seqs: Collection[int]) -> set[int]:
    return {seq for (seq,) in bulk.select_among(Retracted, session.pk, ("seq",), "seq", seqs)}


def message_numbers(session: Session, digests: Collection[int]) -> dict[int, int]:
    """The numbers of those messages that the session's pool holds, by digest."""
    numbers: dict[int, int] = {}
    remaining = iter(digests)
    while some := list(islice(remaining, _NUMBERS_A_QUERY)):
        numbers.update(bulk.select_among(ModelMessage, session.pk, ("digest", "number"), "digest", some))
    return numbers


def message_sizes(session: Session, first: int, last: int) -> list[tuple[int, int, str | None]]:
    """Each pooled message's number and length, and as JSON its `longValues`, if it has any."""
    # Looking for the name is much quicker than parsing the JSON.
    on_sqlite = "length(body), CASE WHEN instr(body, 'longValues') THEN json_extract(body, '$.longValues') END"
    figures = on_sqlite if connection.vendor == "sqlite" else "length(body::text), (body -> 'longValues')::text"
    query = f"SELECT number, {figures} FROM {ModelMessage._meta.db_table}"
    with connection.cursor() as cursor:
        cursor.execute(f"{query} WHERE session_id = %s AND number BETWEEN %s AND %s", [session.pk.hex, first, last])
        return cursor.fetchall()


def sessions_with_status(id_hashes: Collection[int]) -> list[tuple[int, uuid.UUID]]:
    """The id hash and the session of each status event with one of these ids, in any session, the oldest first."""
    wanted = f"kind = '{RowKind.STATUS}' AND {bulk.among('key', id_hashes)}"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT key, session_id FROM {Event._meta.db_table} WHERE {wanted} ORDER BY id")
        return [(id_hash, uuid.UUID(str(session_id))) for id_hash, session_id in cursor.fetchall()]
