"""Makes a session's steps, totals, findings and index again from its log."""

from collections import Counter

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from events_app.derive import titles, totals
from events_app.derive.placing import derive
from events_app.ingest.scores import count_numbers
from events_app.insight import review
from events_app.live import changes
from events_app.models import Comment, Event, ModelCall, Score, Step
from events_app.search import index
from events_app.storage import message_pool
from events_app.storage.log import fill_in, standing, stored_events
from runreel.schema.hashes import event_id_hash
from sessions_app.models import Session, Status
from sessions_app.writing import lock, not_being_scrubbed, write_transaction

_EVENTS_A_PAGE = 1000


def rebuild(session: Session) -> None:
    """In one transaction, during which writers to the session wait. `catch_up` does the rest."""
    with write_transaction():
        session = lock(session)
        status, last_seq = session.status, session.last_seq
        _clear(session)
        rows_by_id: dict[int, int] = {}
        while _derive_next_page(session, rows_by_id):
            pass
        session.last_seq = last_seq
        count_numbers(session, Score.objects.filter(session=session).values_list("client_seq", flat=True))
        titles.retitle(session)
        # The log does not say that a run went silent, or that its import ended.
        if session.status == Status.RUNNING and status in (Status.STALE, Status.STOPPED):
            session.status = status
        session.review_due = timezone.now()
        session.rewrites += 1
        session.save()
        rows = Event.objects.filter(session=session, seq=OuterRef("seq")).values("row")
        Comment.objects.filter(session=session, seq__range=(1, session.last_seq)).update(row=Subquery(rows))
        changes.announce(session.pk)


def catch_up() -> None:
    """Index and review now, without waiting for upkeep. Sessions that go on changing meanwhile are left to it."""
    began = timezone.now()
    settled = Session.objects.filter(not_being_scrubbed(), updated_at__lte=began)
    while index.catch_up(settled):
        pass
    while settled.filter(review_due__lte=began).exists():
        review.catch_up()


def _clear(session: Session) -> None:
    while index.remove_some(session):
        pass
    session.indexed_seq = 0
    review.replace_tally(session, Counter())
    for table in (Step, ModelCall):
        table.objects.filter(session=session).delete()
    blank = Session()
    for name in totals.FIELDS if session.title_is_given else (*totals.FIELDS, "title"):
        setattr(session, name, getattr(blank, name))


def _derive_next_page(session: Session, rows_by_id: dict[int, int]) -> bool:
    log = Event.objects.filter(session=session)
    following = standing(session).filter(seq__gt=session.last_seq).order_by("seq")
    entries = stored_events(following[:_EVENTS_A_PAGE], session.external_id)
    if not entries:
        return False
    fill_in(session, entries, whole=True, inputs=False)
    events = [event for event, _ in entries]
    message_pool.unpool(session, events, whole=False)
    id_hashes = [event_id_hash(event["id"]) for event in events]
    placements = derive(
        session, events, id_hashes, {id_hash: rows_by_id[id_hash] for id_hash in id_hashes if id_hash in rows_by_id}
    )
    for id_hash, (event, stored), placement in zip(id_hashes, entries, placements, strict=True):
        rows_by_id[id_hash] = placement.row
        if placement != stored:
            log.filter(seq=event["seq"]).update(**placement._asdict())
    return True
