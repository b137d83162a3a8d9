"""Keeps the members' word index up, behind ingestion and off the path of the acknowledgement."""

import msgspec
from django.db.models import F, QuerySet

from events_app.db import lookups, word_index
from events_app.reading.find import searchable_text
from events_app.search.words import document_of
from events_app.storage import long_values
from sessions_app.models import Session
from sessions_app.writing import write_each

_EVENTS_A_ROUND = 1000
_SESSIONS_A_ROUND = 100
_MOST_TEXT = 1_000_000


def _documents(session: Session, after: int, last: int) -> list[word_index.Document]:
    """Each event's id and words. SQLite deletes by these, so a change to them needs a migration that reindexes."""
    payloads = {event_id: msgspec.json.decode(payload) for event_id, payload in lookups.payloads(session, after, last)}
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


def _add(session: Session, last: int, documents: list[word_index.Document]) -> None:
    unchanged = Session.objects.filter(pk=session.pk, indexed_seq=session.indexed_seq, rewrites=session.rewrites)
    if unchanged.update(indexed_seq=last) and documents:
        word_index.add(documents)


def remove(session: Session) -> None:
    """Within a write transaction, while the session's events are still as they were indexed."""
    stored = Session.objects.select_for_update().filter(pk=session.pk)
    indexed = stored.values_list("indexed_seq", flat=True).first() or 0
    starts = range(0, indexed, _EVENTS_A_ROUND)
    word_index.remove(session, (_documents(session, at, min(indexed, at + _EVENTS_A_ROUND)) for at in starts))
    stored.update(indexed_seq=0)
    session.indexed_seq = 0
