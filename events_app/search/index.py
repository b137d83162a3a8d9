"""Keeps the members' word index up, behind ingestion and off the path of the acknowledgement."""

import logging

from django.db.models import F, QuerySet

from events_app.db import word_index
from events_app.models import Event, IndexedPassage
from events_app.search import documents
from events_app.storage.log import stored_page
from runreel.analysis.passages import event_text
from runreel.errors import Unavailable
from sessions_app.models import Session
from sessions_app.writing import Round, not_being_scrubbed, short_transaction, write_each

logger = logging.getLogger(__name__)

_EVENTS_A_ROUND = 1000
_SESSIONS_A_ROUND = 100


def catch_up(sessions: QuerySet[Session] | None = None) -> Round:
    """Index some of what is waiting."""
    oldest = _waiting(sessions).only("indexed_seq", "last_seq", "rewrites").order_by("updated_at")
    work, room = [], _EVENTS_A_ROUND
    for session in oldest[:_SESSIONS_A_ROUND]:
        events = _between(session, session.indexed_seq, min(session.last_seq, session.indexed_seq + room))
        page, is_full = stored_page(events.order_by("seq"), "", room, whole=True)
        try:
            changes = documents.changes_for(session, page, dict(events.values_list("seq", "pk")))
        except Unavailable:
            logger.warning("Session %s waits for its files before it is indexed. The others go on.", session.pk)
            continue
        work.append((session, session.indexed_seq + len(page), changes))
        if not (room := 0 if is_full else room - len(page)):
            break
    write_each(work, lambda each: _add(*each))
    if not room or len(work) == _SESSIONS_A_ROUND:
        return Round.FULL
    return Round.PARTIAL if work else Round.EMPTY


def has_a_full_round() -> bool:
    behind = _waiting().values_list(F("last_seq") - F("indexed_seq"), flat=True)[:_SESSIONS_A_ROUND]
    return sum(behind) >= _EVENTS_A_ROUND


def _waiting(among: QuerySet[Session] | None = None) -> QuerySet[Session]:
    sessions = Session.objects.all() if among is None else among
    return sessions.filter(not_being_scrubbed(), indexed_seq__lt=F("last_seq"))


def _between(session: Session, after: int, last: int) -> QuerySet[Event]:
    return Event.objects.filter(session=session, seq__gt=after, seq__lte=last)


def _move_mark(session: Session, seq: int) -> bool:
    """False if someone else has changed the session's index or its events since it was read."""
    unchanged = Session.with_deleted.filter(pk=session.pk, indexed_seq=session.indexed_seq, rewrites=session.rewrites)
    return bool(unchanged.update(indexed_seq=seq))


def _add(session: Session, last: int, changes: documents.Changes) -> None:
    if not _move_mark(session, last):
        return
    word_index.remove([document for document in changes.removed if document[1]])
    word_index.add([document for document in changes.added if document[1]])
    if changes.passages:
        IndexedPassage.objects.filter(pk__in=[event_id for event_id, _ in changes.removed]).delete()
        IndexedPassage.objects.bulk_create(changes.passages)


def remove_some(session: Session) -> bool:
    """Take the session's last indexed events out, while they are as they were indexed. False if there were none."""
    session = Session.with_deleted.only("indexed_seq", "rewrites").get(pk=session.pk)
    if not session.indexed_seq:
        return False
    events = _between(session, session.indexed_seq - _EVENTS_A_ROUND, session.indexed_seq)
    ids = dict(events.values_list("seq", "pk"))
    if word_index.needs_words_to_remove():
        page, _ = stored_page(events.order_by("-seq"), "", _EVENTS_A_ROUND)
        first = page[-1].event["seq"] if page else 1
        passages = IndexedPassage.objects.filter(session=session, seq__gte=first)
        removed = [(ids[e["seq"]], documents.words_of(event_text(e))) for e, _ in page if documents.is_simple(e)]
        removed += [documents.document_as_indexed(session, passage) for passage in passages]
        removed = [document for document in removed if document[1]]
    else:
        first, removed = min(ids, default=1), [(event_id, "") for event_id in ids.values()]
    with short_transaction():
        if _move_mark(session, first - 1):
            word_index.remove(removed)
            IndexedPassage.objects.filter(session=session, seq__gte=first).delete()
    return True
