"""The table of words: FTS5 on SQLite, a GIN index on PostgreSQL. It holds words and event ids, and no text."""

import time
from collections.abc import Collection

from django.db import connection, transaction
from django.db.models import QuerySet

from events_app.db import bulk
from events_app.models import Event
from sessions_app.writing import short_transaction

# An event's primary key, and its words with spaces between them.
Document = tuple[int, str]
_FEW_HITS = 2000
_PAGES_A_MERGE = 500
_CHECKPOINT_TRIES = 25


def add(documents: list[Document]) -> None:
    if not documents:
        return
    if connection.vendor == "sqlite":
        bulk.insert_in_sqlite("event_words (rowid, words)", sorted(documents))
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO event_words SELECT id, array_to_tsvector(array_remove(string_to_array(words, ' '), '')) "
            "FROM unnest(%s::bigint[], %s::text[]) AS document (id, words)",
            [list(column) for column in zip(*documents, strict=True)],
        )


def needs_words_to_remove() -> bool:
    """SQLite keeps no copy of a document, and removes one by being given its words again."""
    return connection.vendor == "sqlite"


def remove(documents: list[Document]) -> None:
    if not documents:
        return
    with connection.cursor() as cursor:
        if needs_words_to_remove():
            rows = [("delete", event_id, words) for event_id, words in sorted(documents)]
            bulk.insert_in_sqlite("event_words (event_words, rowid, words)", rows)
        else:
            cursor.execute("DELETE FROM event_words WHERE event_id = ANY(%s)", [[pk for pk, _ in documents]])


def purge_removed() -> bool:
    """Make SQLite forget removed words and overwritten rows now, on disk too. False if a long read was in the way."""
    if connection.vendor != "sqlite":
        return True
    # A negative number starts a merge of the whole index, and positive ones carry it on.
    pages, has_merged = -_PAGES_A_MERGE, True
    with connection.cursor() as cursor:
        while has_merged:
            with short_transaction():
                before = connection.connection.total_changes
                cursor.execute("INSERT INTO event_words (event_words, rank) VALUES ('merge', %s)", [pages])
                pages, has_merged = _PAGES_A_MERGE, connection.connection.total_changes - before >= 2
    return connection.in_atomic_block or _empty_write_ahead_log()


def _empty_write_ahead_log() -> bool:
    """It waits for readers with the write lock held, so it is tried often and briefly."""
    with connection.cursor() as cursor:
        [(patience,)] = cursor.execute("PRAGMA busy_timeout").fetchall()
        cursor.execute("PRAGMA busy_timeout = 200")
        try:
            for _ in range(_CHECKPOINT_TRIES):
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
                if not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return True
                time.sleep(0.2)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {patience:d}")
    return False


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
