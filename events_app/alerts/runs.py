"""Notices what happens to one run, when it is reviewed."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings

from events_app.alerts.managing import in_force
from events_app.alerts.news import has_told, is_news, notice_of, tell
from events_app.insight.review import Reviewed
from events_app.models import Event, FailureGroup, ModelCall
from events_app.models.alerts import Alert, Notice, On
from events_app.reading.replay import Replay
from runreel.analysis.calls import ERROR
from runreel.analysis.findings import LOOP
from runreel.analysis.outcomes import run_status_of
from runreel.analysis.pairing import PlacedEvent
from runreel.schema.event_types import RowKind
from sessions_app.models import Session, Status

_STATUSES_READ = 20

# A notice, and the time since which an earlier one would be of the same thing.
Found = tuple[Notice, int] | None


def look_at(reviews: Sequence[Reviewed], **kwargs: Any) -> None:
    """A round of reviews costs one query at most, until a run meets a condition."""
    reviews = [each for each in reviews if _may_matter(each)]
    if not reviews:
        return
    for alert in in_force().filter(project__in={each.session.project_id for each in reviews}, on__in=_CHECKS):
        own = (each for each in reviews if each.session.project_id == alert.project_id)
        tell(alert, [found for each in own if (found := _CHECKS[alert.on](alert, each))])


def _may_matter(review: Reviewed) -> bool:
    session = review.session
    has_loop = any(finding.kind == LOOP for finding in review.findings)
    return not session.holds_no_work and bool(
        session.status in (Status.ERROR, Status.STALE) or session.cost or has_loop
    )


def last_statuses(replay: Replay) -> list[PlacedEvent]:
    """Those of the run itself, the latest first."""
    statuses = replay.events().filter(kind=RowKind.STATUS, lane=0).order_by("-timestamp", "-seq")
    return list(replay.each(list(statuses.values_list("seq", flat=True)[:_STATUSES_READ])))


def _failed(alert: Alert, review: Reviewed) -> Found:
    """A run that goes on after failing can fail again."""
    session = review.session
    if session.status != Status.ERROR or not is_news(alert, session, session.status_time, session.updated_at):
        return None
    seq, resumed = session.last_seq, 0
    for event, _ in last_statuses(Replay(session)):
        if event["seq"] <= session.last_seq and (status := run_status_of(event)):
            if status != Status.ERROR:
                resumed = event["timestamp"]
                break
            seq = event["seq"]
    if (last := review.last_step) and last.status == ERROR and (last.ended or last.started) >= resumed:
        seq = last.end_seq or last.seq
    return notice_of(alert, session, seq, session.status_time or 0), resumed


def _stale(alert: Alert, review: Reviewed) -> Found:
    session, silence = review.session, timedelta(seconds=settings.RUNREEL_STALE_AFTER_SECONDS)
    if session.status != Status.STALE or not is_news(alert, session, session.last_time, session.updated_at, silence):
        return None
    time = session.last_time or 0
    return notice_of(alert, session, session.last_seq, time), time


def _looped(alert: Alert, review: Reviewed) -> Found:
    for finding in review.findings:
        call = finding.call
        if finding.kind == LOOP and call and is_news(alert, review.session, call.started, review.session.updated_at):
            return notice_of(alert, review.session, finding.seq, call.started, repeats=finding.values["repeats"]), 0
    return None


def _costly(alert: Alert, review: Reviewed) -> Found:
    session, limit = review.session, alert.threshold or 0
    cost = round(session.cost or 0, 6)
    if cost <= limit or not is_news(alert, session, session.last_time, session.updated_at):
        return None
    notice = notice_of(alert, session, session.last_seq, session.last_time or 0, value=cost)
    if has_told(notice, 0):
        return None
    calls = ModelCall.objects.filter(session=session, cost__gt=0).order_by("started", "seq")
    for seq, end_seq, price in calls.values_list("seq", "end_seq", "cost"):
        if round(limit := limit - (price or 0), 6) < 0:
            notice.seq = end_seq or seq
            break
    return notice, 0


_CHECKS: dict[str, Callable[[Alert, Reviewed], Found]] = {
    On.RUN_FAILED: _failed,
    On.RUN_STALE: _stale,
    On.RUN_LOOPED: _looped,
    On.RUN_COST: _costly,
}


def note_group(group: FailureGroup, session: Session, seq: int, returned: bool, **kwargs: Any) -> None:
    """Within the transaction in which the group appears, which happens on one server only."""
    for alert in in_force().filter(project=session.project_id, on=On.FAILURE_GROUP):
        time = Event.objects.filter(session=session, seq=seq).values_list("timestamp", flat=True).first()
        if is_news(alert, session, time, session.updated_at):
            notice_of(alert, session, seq, time or 0, "group", groupId=group.pk, returned=returned).save()
