"""The admin's dashboard."""

from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext

from events_app.insight import trends
from runreel.schema.values import Record
from sessions_app.access import caller_of, visible_projects, visible_sessions
from sessions_app.api.base import base_url
from sessions_app.models import Status

_PERIODS = (7, 30, 90, 365)


def dashboard(request: HttpRequest, context: Record) -> Record:
    caller = caller_of(request)
    every_project = projects = visible_projects(caller)
    sessions = visible_sessions(caller).filter(holds_no_work=False).defer("streams")
    if name := request.GET.get("project"):
        projects, sessions = projects.filter(name=name), sessions.filter(project__name=name)
    days = next((period for period in _PERIODS if str(period) == request.GET.get("days")), 30)
    report = trends.report(projects, days)
    worth_a_look = Q(status__in=[Status.ERROR, Status.STALE]) | Q(failed_tool_calls__gt=0) | Q(findings__has_key="loop")
    return context | {
        "title": gettext("Dashboard"),
        "base_url": base_url(request),
        "has_sessions": visible_sessions(caller).exists(),
        "projects": every_project,
        "periods": _PERIODS,
        "days": days,
        "report": report,
        "charts": {figure: _bars(report["days"], figure) for figure in ("sessions", "failureRate", "costUsd")},
        "live": sessions.filter(status__in=[Status.RUNNING, Status.WAITING]).order_by("-updated_at")[:6],
        "worth_a_look": sessions.filter(worth_a_look).order_by("-created_at")[:6],
    }


def _bars(days: list[Record], figure: str) -> Record:
    top = max(day[figure] or 0 for day in days)
    partial = [figure == "costUsd" and day["costPartial"] for day in days]
    bars = [
        (day["date"], day[figure], f"{(day[figure] or 0) / (top or 1):.1%}", is_partial)
        for day, is_partial in zip(days, partial, strict=True)
    ]
    return {"top": top, "bars": bars, "top_is_partial": any(value == top and flag for _, value, _, flag in bars)}
