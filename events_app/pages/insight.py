"""The admin's dashboard, search and comparison."""

from datetime import timedelta
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext
from rest_framework.exceptions import ValidationError

from events_app.api.insight import SearchQuery
from events_app.insight import trends
from events_app.insight.comparison import Comparison
from events_app.reading.replay import Replay
from events_app.rendering import code
from events_app.search.query import search
from runreel.analysis.alignment import ARGUMENTS, RESULT
from runreel.errors import InvalidInput
from runreel.schema.timestamps import to_datetime
from runreel.schema.values import Record, as_count, as_dict, as_text, unpacked
from sessions_app.access import access_session, caller_of, visible_projects, visible_sessions
from sessions_app.admin.base import admin_page
from sessions_app.api.base import base_url, validated
from sessions_app.models import Status

_SPANS = (7, 30, 90, 365)
_PAIRS_A_PAGE = 100
_DIFF_LINES = 40


def dashboard(request: HttpRequest, context: Record) -> Record:
    caller = caller_of(request)
    every_project = projects = visible_projects(caller)
    sessions = visible_sessions(caller).defer("streams")
    if name := request.GET.get("project"):
        projects, sessions = projects.filter(name=name), sessions.filter(project__name=name)
    days = next((span for span in _SPANS if str(span) == request.GET.get("days")), 30)
    report = trends.report(projects, days)
    troubled = Q(status__in=[Status.ERROR, Status.STALE]) | Q(failed_tool_calls__gt=0) | Q(findings__has_key="loop")
    return context | {
        "title": gettext("Dashboard"),
        "base_url": base_url(request),
        "has_sessions": visible_sessions(caller).exists(),
        "projects": every_project,
        "spans": _SPANS,
        "days": days,
        "report": report,
        "charts": {figure: _bars(report["days"], figure) for figure in ("sessions", "failureRate", "costUsd")},
        "live": sessions.filter(status__in=[Status.RUNNING, Status.WAITING]).order_by("-updated_at")[:6],
        "troubled": sessions.filter(troubled).order_by("-created_at")[:6],
    }


def _bars(days: list[Record], figure: str) -> Record:
    top = max(day[figure] or 0 for day in days)
    return {"top": top, "bars": [(day["date"], day[figure], f"{(day[figure] or 0) / (top or 1):.1%}") for day in days]}


def search_page(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    sent: dict[str, Any] = {name: value for name, value in request.GET.dict().items() if value}
    context: Record = {"projects": visible_projects(caller), "statuses": Status.choices, "was_asked": bool(sent)}
    try:
        query = validated(SearchQuery, sent)
    except ValidationError as error:
        context["problem"] = " ".join(f"{name}: {messages[0]}" for name, messages in as_dict(error.detail).items())
    else:
        # The form's last day is included.
        query |= {"until": query["until"] + timedelta(days=1)} if "until" in query else {}
        hits, context["before"] = search(caller, query)
        context["hits"] = [(hit, timezone.localtime(to_datetime(hit.event["timestamp"]))) for hit in hits]
    return admin_page(request, "search", title=gettext("Search"), **context)


def compare_page(request: HttpRequest) -> HttpResponse:
    a, b = (Replay(access_session(caller_of(request), request.GET.get(side, ""))) for side in "ab")
    context: Record = {"title": gettext("Compare two runs"), "a": a.session, "b": b.session}
    try:
        comparison = Comparison(a, b)
    except InvalidInput as error:
        return admin_page(request, "compare", problem=str(error), **context)
    first = comparison.first_difference
    number = as_count(request.GET.get("page")) or (first or 0) // _PAIRS_A_PAGE + 1
    page = Paginator(comparison.pairs, _PAIRS_A_PAGE).get_page(number)
    start = (page.number - 1) * _PAIRS_A_PAGE
    pairs = [
        pair | {"is_first": at == first, "diff": _diff(pair)}
        for at, pair in enumerate(comparison.describe(start, start + _PAIRS_A_PAGE), start)
    ]
    return admin_page(request, "compare", figures=comparison.figures(), first=first, page=page, pairs=pairs, **context)


def _diff(pair: Record) -> code.Listing | None:
    if pair["difference"] not in (ARGUMENTS, RESULT):
        return None
    fields = ("arguments",) if pair["difference"] == ARGUMENTS else ("result", "errorMsg")
    texts = ("\n".join(as_text(unpacked(pair[side][field]), indent=2) for field in fields)[:8000] for side in "ab")
    return code.patch_listing(code.patch_between(*texts), "", _DIFF_LINES)
