"""The session filters that the API, the admin and search share."""

import json
import re

from django.db import connection
from django.db.models import Q, QuerySet

from runreel.schema.values import Record
from sessions_app.models import Session

_LOOKUPS = {
    "project": "project__name",
    "status": "status",
    "pinned": "pinned",
    "since": "created_at__gte",
    "until": "created_at__lt",
}


def filter_sessions(sessions: QuerySet[Session], filters: Record) -> QuerySet[Session]:
    sessions = sessions.filter(**{lookup: filters[name] for name, lookup in _LOOKUPS.items() if name in filters})
    if "failed" in filters:
        has_failures = Q(failed_tool_calls__gt=0)
        sessions = sessions.filter(has_failures if filters["failed"] else ~has_failures)
    if tag := filters.get("tag"):
        # SQLite has no JSON containment, so the tag is found as a whole item of the list's text.
        item = rf"(^\[|, ){re.escape(json.dumps(tag))}(, |\]$)"
        has_tag = Q(tags__regex=item) if connection.vendor == "sqlite" else Q(tags__contains=[tag])
        sessions = sessions.filter(has_tag)
    return sessions
