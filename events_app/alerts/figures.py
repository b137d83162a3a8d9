"""Notices scores, and a project's figures that pass a threshold. Only something new sets off a look at them."""

from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import islice

from django.db.models import Avg, Count, Exists, F, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from events_app.alerts.managing import in_force
from events_app.alerts.news import LONGEST_BACKLOG, has_told, is_news, not_imported, notice_of, tell
from events_app.models import ModelCall, Score, Step
from events_app.models.alerts import Alert, Notice, On
from events_app.reading.scores import seq_of
from runreel.analysis.calls import ERROR
from runreel.schema.timestamps import now_ms
from sessions_app.models import Session, Status
from sessions_app.periods import epoch_ms, midnight

# A row is stamped before its transaction commits, and by another server's clock.
_OVERLAP = timedelta(seconds=30)
_SCORES_AT_ONCE = 200

# When this process last looked, by alert.
_looked: dict[int, datetime] = {}


def catch_up() -> None:
    now, looked = timezone.now(), {}
    for alert in in_force().filter(on__in=_CHECKS):
        since = _looked.get(alert.pk, now - LONGEST_BACKLOG) - _OVERLAP
        _CHECKS[alert.on](alert, max(since, alert.watching_since))
        looked[alert.pk] = now
    _looked.clear()
    _looked.update(looked)


def _runs_since(alert: Alert, since: datetime) -> QuerySet[Session]:
    # Naming every status, and hiding the project in a sum, leads the database to the index of activity.
    active = Session.objects.filter(status__in=Status.values, updated_at__gte=since, holds_no_work=False)
    return active.alias(of=F("project") + 0).filter(of=alert.project_id).order_by("-updated_at")


def _latest_news(alert: Alert, runs: QuerySet[Session]) -> Session | None:
    some = runs.filter(not_imported("last_time")).only("import_time", "last_time", "updated_at")
    return next((run for run in some[:20] if is_news(alert, run, run.last_time, run.updated_at)), None)


def _is_quiet(alert: Alert, start: datetime) -> bool:
    """A figure is told once in its window, or once a day."""
    return has_told(Notice(alert=alert), epoch_ms(start), of_project=True)


def _tell_figure(alert: Alert, start: datetime, run: Session, seq: int | None, **figures: float) -> None:
    if alert.window_minutes:
        figures["windowMinutes"] = alert.window_minutes
    tell(alert, [(notice_of(alert, run, seq, now_ms(), "", **figures), epoch_ms(start))], of_project=True)


def _window_start(alert: Alert) -> datetime:
    return timezone.now() - timedelta(minutes=alert.window_minutes or 0)


def _day_cost(alert: Alert, since: datetime) -> None:
    zone = timezone.get_default_timezone()
    start = midnight(timezone.localdate(timezone=zone), zone)
    if _is_quiet(alert, start) or not (run := _latest_news(alert, _runs_since(alert, since).filter(cost__gt=0))):
        return
    # A log with no times is dated by its import, which says nothing of when its money was spent.
    runs = _runs_since(alert, start).filter(Q(import_time=None) | Q(times_estimated=False)).order_by()
    first = epoch_ms(start)
    # Of a run that began before midnight, only today's calls count.
    calls = ModelCall.objects.filter(session__in=runs.filter(first_time__lt=first), started__gte=first)
    parts = (runs.filter(first_time__gte=first), calls)
    cost = round(sum(part.aggregate(sum=Sum("cost", default=0.0))["sum"] for part in parts), 6)
    if cost > (alert.threshold or 0):
        last_call = ModelCall.objects.filter(session=run).order_by("-seq").values_list("seq", flat=True).first()
        _tell_figure(alert, start, run, last_call, value=cost)


def _failure_rate(alert: Alert, since: datetime) -> None:
    start = _window_start(alert)
    if _is_quiet(alert, start) or not _latest_news(alert, _runs_since(alert, since)):
        return
    runs = _runs_since(alert, start).filter(not_imported("last_time"), last_time__gte=epoch_ms(start))
    if alert.on == On.FAILURE_RATE:
        failing = Q(status=Status.ERROR)
        counts = runs.aggregate(
            all=Count("pk", filter=failing | Q(status=Status.STOPPED)), bad=Count("pk", filter=failing)
        )
    else:
        failing = Q(failed_tool_calls__gt=0)
        counts = runs.aggregate(all=Sum("tool_calls", default=0), bad=Sum("failed_tool_calls", default=0))
    if counts["all"] < (alert.minimum or 1) or (rate := counts["bad"] / counts["all"]) <= (alert.threshold or 0):
        return
    if run := runs.filter(failing).first():
        failed = Step.objects.filter(session=run, status=ERROR).order_by("-seq").values_list("seq", flat=True)
        _tell_figure(alert, start, run, failed.first() or run.last_seq, value=round(rate, 6), outOf=counts["all"])


def _scores_since(alert: Alert, since: datetime) -> QuerySet[Score]:
    """A boolean counts as 1 or 0, and a label not at all."""
    scores = Score.objects.filter(created_at__gte=since, name=alert.score, number__isnull=False)
    live = scores.filter(not_imported("timestamp", "session__"), session__deleted_at=None)
    return live.alias(of=F("session__project") + 0).filter(of=alert.project_id).select_related("session")


def _score(alert: Alert, since: datetime) -> None:
    is_past = Q(number__lt=alert.threshold) if alert.on == On.SCORE_BELOW else Q(number__gt=alert.threshold)
    if alert.window_minutes:
        _mean_score(alert, since, is_past)
    else:
        _each_score(alert, since, is_past)


def _each_score(alert: Alert, since: datetime, is_past: Q) -> None:
    told = Notice.objects.filter(session=OuterRef("session"), key=OuterRef("key"), alert=alert)
    past = _scores_since(alert, since).filter(is_past, ~Exists(told)).order_by("created_at")
    found = (
        (notice_of(alert, score.session, seq_of(score), score.timestamp, score.key, value=score.number), 0)
        for score in list(past)
        if is_news(alert, score.session, score.timestamp, score.created_at)
    )
    while some := list(islice(found, _SCORES_AT_ONCE)):
        tell(alert, some)


def _mean_score(alert: Alert, since: datetime, is_past: Q) -> None:
    start = _window_start(alert)
    latest = _scores_since(alert, since).order_by("-created_at")[:20]
    if _is_quiet(alert, start) or not any(is_news(alert, s.session, s.timestamp, s.created_at) for s in latest):
        return
    scores = _scores_since(alert, start).filter(timestamp__gte=epoch_ms(start))
    figures = scores.aggregate(count=Count("pk"), mean=Avg("number"))
    if figures["count"] < (alert.minimum or 1):
        return
    mean, limit = round(figures["mean"], 9), alert.threshold or 0
    has_passed = mean < limit if alert.on == On.SCORE_BELOW else mean > limit
    if has_passed and (example := scores.filter(is_past).order_by("-created_at").first()):
        _tell_figure(alert, start, example.session, seq_of(example), value=mean, outOf=figures["count"])


_CHECKS: dict[str, Callable[[Alert, datetime], None]] = {
    On.DAY_COST: _day_cost,
    On.FAILURE_RATE: _failure_rate,
    On.TOOL_FAILURE_RATE: _failure_rate,
    On.SCORE_BELOW: _score,
    On.SCORE_ABOVE: _score,
}
