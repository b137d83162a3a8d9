"""The session filters that the API, the admin and search share."""

import json
import re
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from runreel.schema.values import Record
from sessions_app.models import Session, Status

_LOOKUPS = {
    "project": "project__name",
    "status": "status",
    "pinned": "pinned",
    "since": "created_at__gte",
    "until": "created_at__lt",
}


class Group(NamedTuple):
    label: Any
    condition: Q


# What the dashboard counts, and its links open.
GROUPS = {
    "live": Group(_("Live now"), Q(status__in=[Status.RUNNING, Status.WAITING])),
    "worthALook": Group(
        _("Worth a look"),
        Q(status__in=[Status.ERROR, Status.STALE]) | Q(failed_tool_calls__gt=0) | Q(findings__has_key="loop"),
    ),
    "partialCost": Group(_("Cost is partial"), Q(partial_costs__gt=0)),
}


def filter_sessions(sessions: QuerySet[Session], filters: Record) -> QuerySet[Session]:
    sessions = sessions.filter(**{lookup: filters[name] for name, lookup in _LOOKUPS.items() if name in filters})
    if "began" in filters:
        sessions = sessions.filter(filters["began"].holds("first_time"))
    if "group" in filters:
        sessions = sessions.filter(GROUPS[filters["group"]].condition)
    if "failed" in filters:
        has_failures = Q(failed_tool_calls__gt=0)
        sessions = sessions.filter(has_failures if filters["failed"] else ~has_failures)
    if tag := filters.get("tag"):
        # SQLite has no JSON containment, so the tag is found as a whole item of the list's text.
        item = rf"(^\[|, ){re.escape(json.dumps(tag))}(, |\]$)"
        has_tag = Q(tags__regex=item) if connection.vendor == "sqlite" else Q(tags__contains=[tag])
        sessions = sessions.filter(has_tag)
    return sessions
