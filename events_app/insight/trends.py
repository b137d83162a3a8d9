"""The report behind the dashboard, `/api/stats` and `runreel stats --weekly`. Days are UTC, by the runs' own times."""

from collections import Counter, defaultdict
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Sum

from events_app.insight.review import NO_DURATION, duration_in
from events_app.models import ToolDay
from runreel.analysis.percentiles import percentile
from runreel.schema.timestamps import DAY_MS, now_ms, to_iso
from runreel.schema.values import Record
from sessions_app.models import Project, Session, Status

_MOST_TOOLS = 100
# Fewer calls than this double by chance.
_LEAST_CALLS_FLAGGED = 10
_SUMS = {
    "sessions": Count("pk"),
    "failedSessions": Count("pk", filter=Q(status=Status.ERROR)),
    "toolCalls": Sum("tool_calls"),
    "failedToolCalls": Sum("failed_tool_calls"),
    "inputTokens": Sum("input_tokens"),
    "outputTokens": Sum("output_tokens"),
    "costUsd": Sum("cost"),
    "costPartial": Sum("partial_costs"),
}
_NOTHING = dict.fromkeys(_SUMS) | {"sessions": 0, "failedSessions": 0, "toolCalls": 0, "failedToolCalls": 0}


def report(projects: QuerySet[Project], days: int) -> Record:
    names = dict(projects.values_list("pk", "name"))
    today = now_ms() // DAY_MS
    period = range(today - days + 1, today + 1)
    sessions = Session.objects.filter(
        project__in=names, holds_no_work=False, first_time__range=(period.start * DAY_MS, period.stop * DAY_MS - 1)
    )
    groups: list[Any] = list(sessions.values("project", day=F("first_time") / DAY_MS).annotate(**_SUMS).order_by())
    by_day, by_project = defaultdict(list), defaultdict(list)
    for group in groups:
        by_day[group["day"]].append(group)
        by_project[names[group["project"]]].append(group)
    return {
        "from": _date(period[0]),
        "to": _date(period[-1]),
        "totals": _added(groups),
        "days": [{"date": _date(day), **_added(by_day[day])} for day in period],
        "projects": [{"project": name, **_added(by_project[name])} for name in sorted(by_project)],
        "tools": _tools(ToolDay.objects.filter(project__in=names), period),
    }


def _date(day: int) -> str:
    return to_iso(day * DAY_MS)[:10]


def _added(groups: list[Record]) -> Record:
    """A figure that no session knows stays null."""
    known = {name: [group[name] for group in groups if group[name] is not None] for name in _SUMS}
    totals: Record = _NOTHING | {name: round(sum(figures), 6) for name, figures in known.items() if figures}
    totals["costPartial"] = bool(totals["costPartial"])
    return totals | {"failureRate": totals["failedToolCalls"] / totals["toolCalls"] if totals["toolCalls"] else None}


def _tools(figures: QuerySet[ToolDay], period: range) -> list[Record]:
    durations: dict[str, Counter[int]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    counted = (
        figures.filter(day__range=(period[0], period[-1]))
        .values_list("name", "bucket", "failed")
        .annotate(Sum("calls"))
    )
    for name, bucket, failed, calls in counted:
        totals[name] += calls
        if bucket != NO_DURATION:
            durations[name][duration_in(bucket)] += calls
        failures[name] += calls * failed
    this_week, week_before = (
        dict(figures.filter(day__range=(last - 6, last)).values_list("name").annotate(Sum("calls")))
        for last in (period[-1], period[-1] - 7)
    )
    return [
        {
            "tool": name,
            "calls": totals[name],
            "failures": failures[name],
            "p50Ms": percentile(durations[name], 0.5),
            "p95Ms": percentile(durations[name], 0.95),
            "callsThisWeek": (now := this_week.get(name, 0)),
            "callsWeekBefore": (before := week_before.get(name, 0)),
            "doubled": before > 0 and now >= max(2 * before, _LEAST_CALLS_FLAGGED),
        }
        for name in sorted(totals, key=lambda name: (-totals[name], name))[:_MOST_TOOLS]
    ]
