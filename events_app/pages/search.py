"""The admin's search."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from events_app.api.insight import SearchQuery
from events_app.search.query import search
from runreel.errors import InvalidInput
from runreel.schema.timestamps import to_datetime
from runreel.schema.values import Record
from sessions_app.access import caller_of, visible_projects
from sessions_app.admin.base import admin_page
from sessions_app.admin.zones import in_viewers_zone
from sessions_app.models import Status

_LABELS = {"q": _("Search"), "status": _("Status"), "minMs": _("At least, ms"), "since": _("From"), "until": _("To")}


def search_page(request: HttpRequest) -> HttpResponse:
    return in_viewers_zone(request, lambda: _results(request))


def _results(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    sent: dict[str, Any] = {name: value for name, value in request.GET.dict().items() if value}
    context: Record = {"projects": visible_projects(caller), "statuses": Status.choices, "was_asked": bool(sent)}
    try:
        query = _query_of(sent)
    except InvalidInput as error:
        context["problem"] = str(error)
    else:
        hits, context["before"] = search(caller, query)
        context["hits"] = [(hit, timezone.localtime(to_datetime(hit.event["timestamp"]))) for hit in hits]
        context["query"] = query
    return admin_page(request, "search", title=gettext("Search"), zone=timezone.get_current_timezone_name(), **context)


def _query_of(sent: Record) -> Record:
    form = SearchQuery(data=sent)
    if not form.is_valid():
        raise InvalidInput(" ".join(f"{_LABELS.get(name, name)}: {said[0]}" for name, said in form.errors.items()))
    query = dict(form.validated_data)
    if "until" in query:
        if query.get("since", query["until"]) > query["until"]:
            raise InvalidInput(gettext("The first day is after the last."))
        # The form's last day is included.
        query["until"] += timedelta(days=1)
    return query
