"""The report behind the dashboard, `/api/stats` and `runreel stats --weekly`. It goes by the runs' own times."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, tzinfo
from itertools import groupby, pairwise
from typing import Any

from django.db.models import BigIntegerField, Case, Count, F, Q, QuerySet, Sum, When

from events_app.insight import score_trends
from events_app.insight.tool_trends import tool_figures, weeks_up_to
from runreel.schema.provenance import COLUMNS
from runreel.schema.timestamps import DAY_MS
from runreel.schema.values import Record
from sessions_app.filtering import filter_sessions
from sessions_app.models import Project, Session, Status
from sessions_app.periods import Period, epoch_ms, last_days, midnight

# The facets that the report can be narrowed by.
FILTERS = (*COLUMNS, "tag")
_SUMS = {
    "sessions": Count("pk"),
    "failedSessions": Count("pk", filter=Q(status=Status.ERROR)),
    "toolCalls": Sum("tool_calls"),
    "failedToolCalls": Sum("failed_tool_calls"),
    "inputTokens": Sum("input_tokens"),
    "outputTokens": Sum("output_tokens"),
    "costUsd": Sum("cost"),
    "partialCalls": Sum("partial_costs"),
}
_COUNTS = ("sessions", "failedSessions", "toolCalls", "failedToolCalls", "partialCalls")
_NOTHING = dict.fromkeys(_SUMS) | dict.fromkeys(_COUNTS, 0)


def counted(projects: Iterable[Project | int], period: Period, filters: Record) -> QuerySet[Session]:
    sessions = Session.objects.filter(period.holds("first_time"), project__in=projects, holds_no_work=False)
    return filter_sessions(sessions, filters)


def report(projects: QuerySet[Project], days: int, zone: tzinfo = UTC, filters: Record | None = None) -> Record:
    """`filters` are among `FILTERS`."""
    return report_with_scores(projects, days, zone, filters or {})[0]


def report_with_scores(
    projects: QuerySet[Project], days: int, zone: tzinfo, filters: Record
) -> tuple[Record, list[score_trends.Group]]:
    names = dict(projects.values_list("pk", "name"))
    dates, period = last_days(days, zone)
    today, midnights = dates[-1], [*(epoch_ms(midnight(each, zone)) for each in dates), epoch_ms(period.end)]
    sessions, day = counted(list(names), period, filters), _day_among(midnights)
    groups: list[Any] = list(sessions.values("project", day=day).annotate(**_SUMS).order_by())
    by_day, by_project = defaultdict(list), defaultdict(list)
    for group in groups:
        by_day[group["day"]].append(group)
        by_project[names[group["project"]]].append(group)
    scored = score_trends.groups_in(sessions, day)
    return {
        "from": str(dates[0]),
        "to": str(today),
        "timeZone": str(zone),
        "totals": _added(groups),
        "days": [{"date": str(each), **_added(by_day[at])} for at, each in enumerate(dates)],
        "projects": [{"project": name, **_added(by_project[name])} for name in sorted(by_project)],
        "tools": tool_figures(names, period, weeks_up_to(today, zone), filters),
        "scores": score_trends.by_day(scored, dates),
    }, scored


def _day_among(midnights: list[int]) -> Case:
    """The number of a session's day. Each stretch of days of one length is a division, which is quick in SQL."""
    cases, first = [], 0
    for length, alike in groupby(end - start for start, end in pairwise(midnights)):
        after = first + len(list(alike))
        # A zone that crosses the date line skips a day.
        number = (F("first_time") - midnights[first]) / (length or DAY_MS) + first
        cases.append(When(first_time__lt=midnights[after], then=number))
        first = after
    return Case(*cases, output_field=BigIntegerField())


def _added(groups: list[Record]) -> Record:
    """A figure that no session knows stays null."""
    known = {name: [group[name] for group in groups if group[name] is not None] for name in _SUMS}
    totals: Record = _NOTHING | {name: round(sum(figures), 6) for name, figures in known.items() if figures}
    totals["costPartial"] = bool(totals["partialCalls"])
    return totals | {"failureRate": totals["failedToolCalls"] / totals["toolCalls"] if totals["toolCalls"] else None}
