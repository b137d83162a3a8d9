"""Each tool's calls, failures and times over some days of any time zone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date, timedelta, tzinfo
from functools import cache

from django.db.models import Count, Q, QuerySet, Sum

from events_app.insight.review import NO_DURATION, bucket_of, duration_in
from events_app.models import Step, ToolDay
from runreel.analysis.calls import ERROR
from runreel.analysis.percentiles import percentile
from runreel.schema.timestamps import DAY_MS
from runreel.schema.values import Record
from sessions_app.models import Session
from sessions_app.periods import Period, epoch_ms
from sessions_app.writing import not_being_scrubbed

MOST_TOOLS = 100
# Fewer calls than this double by chance.
_LEAST_CALLS_FLAGGED = 10


def weeks_up_to(today: date, zone: tzinfo) -> list[Period]:
    """The last seven days, and the seven before."""
    return [Period.of_days(last - timedelta(days=6), last, zone) for last in (today, today - timedelta(days=7))]


def tool_figures(projects: Collection[int], period: Period, weeks: list[Period]) -> list[Record]:
    durations: dict[str, Counter[int]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for name, bucket, failed, calls in _tally(projects, period):
        totals[name] += calls
        if bucket != NO_DURATION:
            durations[name][duration_in(bucket)] += calls
        failures[name] += calls * failed
    this_week, week_before = (totals if week == period else _calls(projects, week) for week in weeks)
    return [
        {
            "tool": name,
            "calls": totals[name],
            "failures": failures[name],
            "p50Ms": percentile(durations[name], 0.5),
            "p95Ms": percentile(durations[name], 0.95),
            "callsThisWeek": (now := this_week[name]),
            "callsWeekBefore": (before := week_before[name]),
            "doubled": before > 0 and now >= max(2 * before, _LEAST_CALLS_FLAGGED),
        }
        for name in sorted(totals, key=lambda name: (-totals[name], name))[:MOST_TOOLS]
    ]


def _tally(projects: Collection[int], period: Period) -> Iterator[tuple[str, int, bool, int]]:
    days, steps = _sources(projects, period)
    yield from days.values_list("name", "bucket", "failed").annotate(Sum("calls"))
    bucket = cache(bucket_of)
    counted = Counter(
        (name, bucket(ms), status == ERROR) for name, ms, status in steps.values_list("name", "duration_ms", "status")
    )
    yield from ((*group, calls) for group, calls in counted.items())


def _calls(projects: Collection[int], period: Period) -> Counter[str]:
    days, steps = _sources(projects, period)
    counted = days.values_list("name").annotate(Sum("calls")), steps.values_list("name").annotate(Count("pk"))
    return Counter(dict(counted[0])) + Counter(dict(counted[1]))


def _sources(projects: Collection[int], period: Period) -> tuple[QuerySet[ToolDay], QuerySet[Step]]:
    """Figures are kept by UTC day, so the hours that another zone leaves over at each end come from the steps."""
    start, end = map(epoch_ms, period)
    whole = range(-(-start // DAY_MS), end // DAY_MS)
    days = ToolDay.objects.filter(project__in=projects, day__gte=whole.start, day__lt=whole.stop)
    of_sessions = of_steps = Q(pk__in=[])
    for first, after in ((start, whole.start * DAY_MS), (whole.stop * DAY_MS, end)):
        if first < after:
            of_sessions |= Q(first_time__lt=after, last_time__gte=first)
            of_steps |= Q(started__gte=first, started__lt=after)
    sessions = Session.objects.filter(of_sessions, not_being_scrubbed(), project__in=projects)
    return days, Step.objects.filter(of_steps, heading=False, session__in=sessions.values("pk"))
