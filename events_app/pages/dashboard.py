"""The admin's dashboard. Each figure has a link to just what it counts."""

from datetime import date
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext

from events_app.insight import trends
from events_app.insight.score_trends import MOST_SCORES, Group
from events_app.insight.tool_trends import MOST_TOOLS, weeks_up_to
from events_app.insight.versions import side_by_side
from events_app.pages.failures import top_failures
from events_app.pages.filter_choices import filter_choices
from events_app.pages.judging import score_chart, version_rows
from runreel.schema.values import Record, clean_text
from sessions_app.access import caller_of, visible_projects, visible_sessions, writable_projects
from sessions_app.admin.zones import viewers_zone
from sessions_app.api.base import base_url
from sessions_app.filtering import filter_sessions
from sessions_app.models import Session, Status
from sessions_app.periods import Period

_PERIODS = (7, 30, 90, 365)
_LISTED = 6


class _Links:
    def __init__(self, project: str, filters: Record) -> None:
        self._scope = ({"project": project} if project else {}) | filters
        self._list, self._search = reverse("admin:sessions_app_session_changelist"), reverse("admin:session_search")

    def sessions(self, **filters: object) -> str:
        return f"{self._list}?{urlencode(self._scope | filters)}"

    def steps(self, **filters: object) -> str:
        return f"{self._search}?{urlencode(self._scope | filters)}"

    def of_totals(self, period: Period, **filters: object) -> Record:
        filters["began"] = str(period)
        return {"sessions": self.sessions(**filters), "failures": self.steps(**filters, failed="true")}

    def of_tool(self, name: str, period: Period, weeks: list[Period]) -> Record:
        # An empty parameter counts as none.
        name = name or " "
        calls, this_week, week_before = (self.steps(toolName=name, during=str(each)) for each in (period, *weeks))
        return {"calls": calls, "failures": f"{calls}&failed=true", "this_week": this_week, "week_before": week_before}


def dashboard(request: HttpRequest, context: Record) -> Record:
    caller, zone = caller_of(request), viewers_zone(request)
    every_project = projects = visible_projects(caller)
    sessions = visible_sessions(caller).filter(holds_no_work=False).defer("streams")
    if name := request.GET.get("project", ""):
        projects, sessions = projects.filter(name=name), sessions.filter(project__name=name)
    days = next((period for period in _PERIODS if str(period) == request.GET.get("days")), 30)
    filters = {each: clean_text(value) for each in trends.FILTERS if (value := request.GET.get(each, "").strip())}
    (report, scored), links = trends.report_with_scores(projects, days, zone, filters), _Links(name, filters)
    choices, sessions = filter_choices(sessions, filters), filter_sessions(sessions, filters)
    dates = [date.fromisoformat(day["date"]) for day in report["days"]]
    period, weeks = Period.of_days(dates[0], dates[-1], zone), weeks_up_to(dates[-1], zone)
    daily = [links.of_totals(Period.of_days(day, day, zone)) for day in dates]
    of_any_version = trends.counted(projects, period, filters | {"version": ""})
    return context | {
        "title": gettext("Dashboard"),
        "base_url": base_url(request),
        "has_sessions": visible_sessions(caller).exists(),
        "projects": every_project,
        "may_record": writable_projects(caller).exists(),
        "periods": _PERIODS,
        "days": days,
        "report": report,
        "links": links.of_totals(period)
        | {
            "errors": links.sessions(began=period, status__exact=Status.ERROR),
            "partial": links.sessions(began=period, group="partialCost"),
        },
        "charts": {figure: _bars(report["days"], figure, daily) for figure in ("sessions", "failureRate", "costUsd")},
        "live": _some(sessions.order_by("-updated_at"), links, group="live"),
        "worth_a_look": _some(sessions.order_by("-first_time"), links, began=period, group="worthALook"),
        "tools": [tool | {"links": links.of_tool(tool["tool"], period, weeks)} for tool in report["tools"]],
        "failures": top_failures(request, filters, days, zone),
        "most_tools": MOST_TOOLS,
        "by_project": [row | {"links": links.of_totals(period, project=row["project"])} for row in report["projects"]],
        "provenance_filters": choices,
        "score_charts": [score_chart(score, [day["sessions"] for day in daily]) for score in report["scores"]],
        "most_scores": MOST_SCORES,
        **_versions(request, of_any_version, None if "version" in filters else scored, links, period),
    }


def _versions(
    request: HttpRequest, sessions: QuerySet[Session], scored: list[Group] | None, links: _Links, period: Period
) -> Record:
    a, b = (clean_text(request.GET.get(side, "")) for side in "ab")
    compared = side_by_side(sessions, a, b, scored)
    names = [each["version"] for each in compared["versions"]]
    sides = [
        side
        | {"parameter": parameter, "link": links.sessions(began=period, version=side["version"])}
        | {"choices": dict.fromkeys([*names, side["version"]]).keys()}
        for parameter in "ab"
        if (side := compared[parameter])
    ]
    kept = [(name, value) for name, value in request.GET.items() if name not in ("a", "b")]
    chosen = [(name, request.GET[name]) for name in ("tz", "a", "b") if request.GET.get(name)]
    return {"version_rows": version_rows(compared), "sides": sides, "kept_by_versions": kept, "kept_by_filters": chosen}


def _some(sessions: QuerySet[Session], links: _Links, **filters: object) -> Record:
    found = filter_sessions(sessions, filters)
    return {"sessions": found[:_LISTED], "count": found.count(), "link": links.sessions(**filters)}


def _bars(days: list[Record], figure: str, links: list[Record]) -> Record:
    top = max(day[figure] or 0 for day in days)
    bars = [
        {
            "date": day["date"],
            "value": day[figure],
            "height": f"{(day[figure] or 0) / (top or 1):.1%}",
            "is_partial": figure == "costUsd" and day["costPartial"],
            "link": day["sessions"] and link["failures" if figure == "failureRate" else "sessions"],
        }
        for day, link in zip(days, links, strict=True)
    ]
    return {"top": top, "bars": bars, "top_is_partial": any(bar["value"] == top and bar["is_partial"] for bar in bars)}
