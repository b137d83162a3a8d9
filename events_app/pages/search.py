"""The admin's search."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext

from events_app.api.insight import SearchQuery
from events_app.search.query import search
from runreel.errors import InvalidInput
from runreel.schema.timestamps import to_datetime
from runreel.schema.values import Record
from sessions_app.access import caller_of, visible_projects
from sessions_app.admin.base import admin_page
from sessions_app.models import Status
from sessions_app.validation import validated


def search_page(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    sent: dict[str, Any] = {name: value for name, value in request.GET.dict().items() if value}
    context: Record = {"projects": visible_projects(caller), "statuses": Status.choices, "was_asked": bool(sent)}
    try:
        query = validated(SearchQuery, sent)
    except InvalidInput as error:
        context["problem"] = str(error).replace("`", "")
    else:
        # The form's last day is included.
        query |= {"until": query["until"] + timedelta(days=1)} if "until" in query else {}
        hits, context["before"] = search(caller, query)
        context["hits"] = [(hit, timezone.localtime(to_datetime(hit.event["timestamp"]))) for hit in hits]
        context["query"] = query
    return admin_page(request, "search", title=gettext("Search"), **context)
