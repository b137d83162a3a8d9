"""The members' word index: FTS5 on SQLite, a GIN index on PostgreSQL. It holds words and event ids, and no text.

It is filled behind ingestion, off the path of the acknowledgement.
"""

from collections.abc import Collection

import msgspec
from django.db import connection, transaction
from django.db.models import F, QuerySet

from events_app.db import bulk
from events_app.models import Event
from events_app.reading.find import searchable_text
from events_app.search.words import document_of
from events_app.storage import long_values
from sessions_app.models import Session
from sessions_app.writing import write_each, write_transaction

_EVENTS_A_ROUND = 1000
_SESSIONS_A_ROUND = 100
_FEW_HITS = 2000
_MOST_TEXT = 1_000_000


def _documents(session: Session, after: int, last: int) -> list[tuple[int, str]]:
    """Each event's id and words. SQLite deletes by these, so a change to them needs a migration that reindexes."""
    rows = bulk.select(Event, session.pk, ("id", "payload"), f"seq > {after:d} AND seq <= {last:d}")
    payloads = {event_id: msgspec.json.decode(payload) for event_id, payload in sorted(rows)}
    long_values.restore(session, list(payloads.values()))
    documents = (
        (event_id, document_of(searchable_text(payload)[:_MOST_TEXT])) for event_id, payload in payloads.items()
    )
    return [(event_id, words) for event_id, words in documents if words]


def catch_up(sessions: QuerySet[Session] | None = None) -> bool:
    """Index some of what is waiting, and say whether there was any."""
    waiting = (Session.objects.all() if sessions is None else sessions).filter(indexed_seq__lt=F("last_seq"))
    work, room = [], _EVENTS_A_ROUND
    for session in waiting.only("indexed_seq", "last_seq", "rewrites").order_by("updated_at")[:_SESSIONS_A_ROUND]:
        last = min(session.last_seq, session.indexed_seq + room)
        work.append((session, last, _documents(session, session.indexed_seq, last)))
        if not (room := room - (last - session.indexed_seq)):
            break
    write_each(work, lambda each: _add(*each))
    return bool(work)


def _add(session: Session, last: int, documents: list[tuple[int, str]]) -> None:
    unchanged = Session.objects.filter(pk=session.pk, indexed_seq=session.indexed_seq, rewrites=session.rewrites)
    if not unchanged.update(indexed_seq=last) or not documents:
        return
    if connection.vendor == "sqlite":
        bulk.insert_in_sqlite("event_words (rowid, words)", documents)
    else:
        with connection.cursor() as cursor:
            cursor.execute(
                "INSERT INTO event_words SELECT id, array_to_tsvector(array_remove(string_to_array(words, ' '), '')) "
                "FROM unnest(%s::bigint[], %s::text[]) AS document (id, words)",
                [list(column) for column in zip(*documents, strict=True)],
            )


def remove(session: Session) -> None:
    """Within a write transaction, while the session's events are still as they were indexed."""
    stored = Session.objects.select_for_update().filter(pk=session.pk)
    indexed = stored.values_list("indexed_seq", flat=True).first() or 0
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for after in range(0, indexed, _EVENTS_A_ROUND):
                documents = _documents(session, after, min(indexed, after + _EVENTS_A_ROUND))
                cursor.executemany(
                    "INSERT INTO event_words (event_words, rowid, words) VALUES ('delete', %s, %s)", documents
                )
        else:
            owned = "SELECT id FROM events_app_event WHERE session_id = %s"
            cursor.execute(f"DELETE FROM event_words WHERE event_id IN ({owned})", [session.pk])
    stored.update(indexed_seq=0)
    session.indexed_seq = 0


def purge_removed() -> None:
    """Make SQLite forget removed words now, on disk too. It would otherwise keep them until it next merges."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        with write_transaction():
            cursor.execute("INSERT INTO event_words (event_words) VALUES ('optimize')")
        if not connection.in_atomic_block:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def matching(
    events: QuerySet[Event], words: Collection[str], prefixes: Collection[str], before: int | None = None
) -> QuerySet[Event]:
    """The events that hold all the words, newest first. Words are letters and digits only, so they cannot be syntax."""
    if connection.vendor == "sqlite":
        query = " ".join(f'"{word}"{"*" * (word in prefixes)}' for word in words)
        # The plus keeps the word index as the outer loop, which can stop at the first page of hits.
        where = [
            "event_words MATCH %s",
            "events_app_event.id = +event_words.rowid",
            f"event_words.rowid < {before or 2**62:d}",
        ]
        return events.extra(tables=["event_words"], where=where, params=[query], order_by=["-event_words.rowid"])
    query = " & ".join(f"'{word}'{':*' * (word in prefixes)}" for word in words)
    with transaction.atomic(), connection.cursor() as cursor:
        # The planner takes any word to be fairly common, and would read every event in search of a rare one.
        cursor.execute("SET LOCAL enable_seqscan = off")
        cursor.execute("SELECT event_id FROM event_words WHERE words @@ %s::tsquery LIMIT %s", [query, _FEW_HITS])
        ids = [event_id for (event_id,) in cursor.fetchall()]
    if len(ids) < _FEW_HITS:
        return events.filter(pk__in=ids, pk__lt=before or 2**62).order_by("-pk")
    where = [
        "event_words.words @@ %s::tsquery",
        "events_app_event.id = event_words.event_id",
        f"event_id < {before or 2**62:d}",
    ]
    return events.extra(tables=["event_words"], where=where, params=[query], order_by=["-event_words.event_id"])
