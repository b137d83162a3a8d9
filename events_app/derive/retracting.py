"""Takes events out of all that was worked out from them."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef

from events_app.db import bulk, calls
from events_app.derive.costs import set_costs
from events_app.derive.totals import count_calls, note_events
from events_app.models import Comment, Event, ModelCall, Retracted, Step
from events_app.storage.log import REPLAY_ORDER, fill_in, standing, stored_events
from runreel.analysis.calls import MODEL, Call, update_call
from runreel.analysis.pairing import kind_in
from runreel.analysis.warnings import with_warning_from, without_codes
from runreel.schema.event_types import CALL_TYPES, EventType, RowKind
from runreel.schema.runlog import SESSION_INFO
from runreel.schema.statuses import OPEN
from sessions_app.models import Session, Status

_STATUSES_TRIED = 20
_WARNINGS_READ = 1000


def mark_retracted(session: Session, seqs: Collection[int]) -> None:
    bulk.insert(Retracted, session.pk, ("seq",), [(seq,) for seq in seqs])
    session.retracted_count += len(seqs)


def retract(session: Session, seqs: Collection[int]) -> None:
    """With the session locked. The seqs must be of events that stand."""
    gone = list(Event.objects.filter(session=session, seq__in=seqs).values_list("row", "kind"))
    mark_retracted(session, seqs)
    session.rewrites += 1
    _rejoin(session, _recount_calls(session, {row for row, _ in gone}))
    kinds = {kind for _, kind in gone}
    _restate(session, kinds)
    if RowKind.WARNING in kinds:
        _warn_again(session, seqs)


def _recount_calls(session: Session, rows: set[int]) -> Collection[Call]:
    """Returns those that are left."""
    before = {call.row: call for table in (Step, ModelCall) for call in calls.load_by_row(table, session, rows)}
    count_calls(session, before.values(), sign=-1)
    for table in (Step, ModelCall):
        table.objects.filter(session=session, row__in=before).delete()
    left = stored_events(standing(session).filter(row__in=before, type__in=CALL_TYPES), "")
    fill_in(session, left, whole=True, inputs=False)
    after: dict[int, Call] = {}
    for event, place in sorted(left, key=lambda placed: placed.event["seq"]):
        old = before[place.row]
        blank = Call(old.row, old.id_hash, str(kind_in(event)), event["seq"], event["timestamp"], lane=place.lane)
        blank.streamed_sum = old.streamed_sum
        update_call(after.setdefault(old.row, blank), event)
    set_costs(after.values())
    count_calls(session, after.values())
    calls.save(session, after.values(), are_new=True)
    return after.values()


def _rejoin(session: Session, changed: Collection[Call]) -> None:
    """A start and its result were kept apart if one of them had been paired with an event that is now gone."""
    if not (id_hashes := {call.id_hash for call in changed if call.kind != MODEL} - {0}):
        return
    waiting: dict[int, Call] = {}
    for step in sorted(calls.load_by_id(Step, session, id_hashes)[0], key=lambda call: (call.started, call.seq)):
        if step.has_start and step.status in OPEN:
            waiting[step.id_hash] = step
        elif not step.has_start and (start := waiting.pop(step.id_hash, None)):
            for table in (Event, Comment):
                table.objects.filter(session=session, row=step.row).update(row=start.row)
            _recount_calls(session, {start.row, step.row})


def _restate(session: Session, kinds: set[str]) -> None:
    """Its times and, if events of those kinds are gone, its title and status."""
    events, backwards = standing(session).exclude(type=EventType.WARNING), [f"-{name}" for name in REPLAY_ORDER]
    events = events.exclude(type=SESSION_INFO, seq__gt=1)
    deciding = [events.order_by(*REPLAY_ORDER)[:1], events.order_by(*backwards)[:1]]
    session.first_time = session.last_time = None
    if RowKind.USER in kinds and not session.title_is_given:
        session.title, session.title_time = "", None
        deciding.append(events.filter(kind=RowKind.USER, folded=False).order_by(*REPLAY_ORDER)[:1])
    if RowKind.STATUS in kinds:
        session.status, session.status_time = Status.RUNNING, None
        deciding.append(events.filter(kind=RowKind.STATUS, lane=0).order_by(*backwards)[:_STATUSES_TRIED])
    placed = {each.event["seq"]: each for some in deciding for each in stored_events(some, "")}
    if placed:
        last_seq = session.last_seq
        note_events(session, [placed[seq] for seq in sorted(placed)], revisions=placed)
        session.last_seq = last_seq


def _warn_again(session: Session, retracted: Collection[int]) -> None:
    """A code stays if another event with it stands."""
    gone = Event.objects.filter(session=session, seq__in=retracted, kind=RowKind.WARNING)
    session.warnings = without_codes({event["code"] for event, _ in stored_events(gone, "")}, session.warnings)
    for event, _ in stored_events(standing(session).filter(kind=RowKind.WARNING).order_by("seq")[:_WARNINGS_READ], ""):
        session.warnings = with_warning_from(event, session.warnings)


def move_comments(session: Session) -> None:
    """From retracted events to what now stands for each: an event with its id or, failing that, of its step."""
    is_stranded = Exists(Retracted.objects.filter(session=session, seq=OuterRef("seq")))
    for comment in Comment.objects.filter(is_stranded, session=session):
        ids = Event.objects.filter(session=session, seq=comment.seq).values("id_hash")
        events = standing(session).values_list("seq", "row")
        if found := max(events.filter(id_hash__in=ids), default=None) or max(
            events.filter(row=comment.row), default=None
        ):
            comment.seq, comment.row = found
            comment.save(update_fields=["seq", "row"])
