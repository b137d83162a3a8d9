"""The table of words: FTS5 on SQLite, a GIN index on PostgreSQL. It holds words and event ids, and no text."""

from collections.abc import Collection, Iterable

from django.db import connection, transaction
from django.db.models import QuerySet

from events_app.db import bulk
from events_app.models import Event
from sessions_app.models import Session
from sessions_app.writing import write_transaction

# An event's primary key, and its words with spaces between them.
Document = tuple[int, str]
_FEW_HITS = 2000


def add(documents: list[Document]) -> None:
    if connection.vendor == "sqlite":
        bulk.insert_in_sqlite("event_words (rowid, words)", documents)
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO event_words SELECT id, array_to_tsvector(array_remove(string_to_array(words, ' '), '')) "
            "FROM unnest(%s::bigint[], %s::text[]) AS document (id, words)",
            [list(column) for column in zip(*documents, strict=True)],
        )


def remove(session: Session, pages: Iterable[list[Document]]) -> None:
    """Only SQLite reads `pages`: it keeps no copy of a document, and deletes one by being given its words again."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for documents in pages:
                cursor.executemany(
                    "INSERT INTO event_words (event_words, rowid, words) VALUES ('delete', %s, %s)", documents
                )
        else:
            owned = "SELECT id FROM events_app_event WHERE session_id = %s"
            cursor.execute(f"DELETE FROM event_words WHERE event_id IN ({owned})", [session.pk])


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
