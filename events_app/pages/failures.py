"""The admin's failure groups: the list, a group's page, and the dashboard's card."""

from datetime import datetime, tzinfo
from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from events_app.api.failures import EXAMPLES_OF_A_GROUP, GroupsQuery
from events_app.insight.failures import grouping
from events_app.insight.failures.report import RETURNED, Report, access_group
from events_app.models import GroupState
from events_app.pages.filter_choices import filter_choices
from runreel.analysis.error_lines import NO_MESSAGE
from runreel.errors import Conflict
from runreel.schema.values import Record
from sessions_app.access import caller_of, may_write, visible_projects, visible_sessions, writable_projects
from sessions_app.admin.base import admin_page
from sessions_app.admin.zones import viewers_zone
from sessions_app.filtering import FACETS

_PERIODS = (1, 7, 30, 90, 365)
_GROUPS_A_PAGE, _ON_THE_DASHBOARD, _MOST_VALUES = 50, 5, 5
_TABS = {**dict(GroupState.choices), RETURNED: _("Returned")}
_ORDERS = {"count": _("Most failures"), "sessions": _("Most sessions"), "lastSeen": _("Last seen")}
_DONE = {
    GroupState.OPEN.value: _("Reopened."),
    GroupState.RESOLVED.value: _("Resolved. It will be flagged if it fails again."),
    GroupState.IGNORED.value: _("Ignored. Its failures are still counted."),
}
_FACETS = {facet.name: facet for facet in FACETS}
_SPREAD_OVER = ("version", "environment", "userId")
# They go along from the dashboard to the list, and from the list to a group.
_SCOPE = ("days", "tz", *_FACETS)


def list_page(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _change(request)
    caller, zone, query = caller_of(request), viewers_zone(request), _query_of(request)
    report, state = Report(caller, query, query["days"], zone), query.get("state", GroupState.OPEN)
    counts = report.counts_by_state()
    page = Paginator(range(counts[state]), _GROUPS_A_PAGE).get_page(request.GET.get("page"))
    groups = report.ranked(state, query["order"], slice(max(page.start_index() - 1, 0), page.end_index()))
    return admin_page(
        request,
        "failures",
        title=gettext("Failures"),
        groups=[_shown(group, report, zone) for group in report.describe(groups, 0)],
        page=page,
        tabs=[(name, label, counts[name], name == state) for name, label in _TABS.items()],
        orders=_ORDERS.items(),
        projects=visible_projects(caller),
        writable=set(writable_projects(caller).values_list("name", flat=True)),
        **_filters(request, query, zone),
    )


def group_page(request: HttpRequest, number: int) -> HttpResponse:
    group = access_group(caller := caller_of(request), number)
    if request.method == "POST":
        return _change(request)
    zone, query = viewers_zone(request), _query_of(request)
    report = Report(caller, query, query["days"], zone)
    return admin_page(
        request,
        "failure_group",
        title=gettext("Failure group"),
        group=_shown(report.describe([group], EXAMPLES_OF_A_GROUP)[0], report, zone),
        spreads=[(_FACETS[name], *report.spread(group, _FACETS[name], _MOST_VALUES)) for name in _SPREAD_OVER],
        writable={group.project.name} if may_write(caller, group.project_id) else set(),
        **_filters(request, query | {"project": group.project.name}, zone),
    )


def top_failures(request: HttpRequest, facets: Record, days: int, zone: tzinfo) -> Record:
    """Those that have returned come first."""
    filters = facets | {name: request.GET[name] for name in ("project", "tz") if request.GET.get(name)}
    report, first = Report(caller_of(request), filters, days, zone), slice(_ON_THE_DASHBOARD)
    groups = dict.fromkeys(report.ranked(RETURNED, "count", first) + report.ranked(GroupState.OPEN, "count", first))
    shown = [_shown(group, report, zone) for group in report.in_brief(list(groups)[first])]
    return {"groups": shown, "scope": urlencode(filters | {"days": days})}


def _change(request: HttpRequest) -> HttpResponse:
    number, state = request.POST.get("group", ""), request.POST.get("state", "")
    if not (number.isdecimal() and len(number) < 20 and state in _DONE):
        raise BadRequest("Name a failure group, and a state to give it.")
    group = access_group(caller := caller_of(request), int(number))
    if not may_write(caller, group.project_id):
        raise PermissionDenied
    try:
        grouping.set_state(group, state, request.POST.get("revision", ""))
    except Conflict as error:
        messages.warning(request, str(error))
    else:
        messages.success(request, _DONE[state])
    return redirect(request.get_full_path())


def _query_of(request: HttpRequest) -> Record:
    """A parameter that makes no sense is named, and left out."""
    sent = {name: value for name, value in request.GET.dict().items() if value and name != "tz"}
    if not (form := GroupsQuery(data=sent)).is_valid():
        for name, said in form.errors.items():
            messages.error(request, f"{name}: {said[0]}")
        form = GroupsQuery(data={name: value for name, value in sent.items() if name not in form.errors})
        form.is_valid(raise_exception=True)
    return dict(form.validated_data)


def _filters(request: HttpRequest, query: Record, zone: tzinfo) -> Record:
    sessions = visible_sessions(caller_of(request))
    if "project" in query:
        sessions = sessions.filter(project__name=query["project"])
    others = {**{name: facet.label for name, facet in _FACETS.items()}, "tool": gettext("Tool")}
    return {
        "query": query,
        "zone": str(zone),
        "days": query["days"],
        "periods": sorted({*_PERIODS, query["days"]}),
        "provenance_filters": filter_choices(sessions, {name: query.get(name, "") for name in _SPREAD_OVER}),
        "linked": [(name, others[name], query[name]) for name in others if name in query and name not in _SPREAD_OVER],
        "scope": urlencode({name: request.GET[name] for name in _SCOPE if name in query and request.GET.get(name)}),
    }


def _shown(group: Record, report: Report, zone: tzinfo) -> Record:
    def local(time: str | None) -> str:
        return f"{datetime.fromisoformat(time).astimezone(zone):%Y-%m-%d %H:%M}" if time else "–"

    top, dates = max(group["trend"]), report.bar_dates
    return group | {
        **{name: local(group.get(name)) for name in ("firstSeen", "lastSeen", "returnedAt")},
        "message": gettext(NO_MESSAGE) if group["message"] == NO_MESSAGE else group["message"],
        "examples": [example | {"time": local(example["time"])} for example in group.get("examples", ())],
        "top": top,
        "from": dates[0].isoformat(),
        "to": report.last_day.isoformat(),
        # One shape, since fifty groups of ninety bars each would be most of the page's time.
        "shape": "".join(
            f"M{at}.1 100v-{max(4, count * 100 // top)}h.8V100z" for at, count in enumerate(group["trend"]) if count
        ),
        "bars": zip(map(str, dates), group["trend"], strict=True),
    }
