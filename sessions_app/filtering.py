"""The session filters that the API, the admin and search share."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import F, Q, QuerySet, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce, NullIf
from django.utils.translation import gettext_lazy as _

from runreel.schema.values import Record, as_text
from sessions_app.models import LIVE, Session, Status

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
    "live": Group(_("Live now"), Q(status__in=LIVE)),
    "worthALook": Group(
        _("Worth a look"),
        Q(status__in=[Status.ERROR, Status.STALE]) | Q(failed_tool_calls__gt=0) | Q(findings__has_key="loop"),
    ),
    "partialCost": Group(_("Cost is partial"), Q(partial_costs__gt=0)),
}


def first_text(*paths: str) -> Coalesce:
    """The first of these columns, or keys within one as in `metadata__agent`, that is not empty."""
    sources = (Cast(KT(path) if "__" in path else F(path), TextField()) for path in paths)
    texts = (NullIf(source, Value(""), output_field=TextField()) for source in sources)
    return Coalesce(*texts, Value(""), output_field=TextField())


@dataclass(frozen=True)
class Facet:
    """A text that sessions are picked out by. `name` is its parameter, and `source` the expression that reads it."""

    name: str
    label: Any
    source: Any

    def narrow(self, sessions: QuerySet[Session], value: str) -> QuerySet[Session]:
        return sessions.alias(facet=self.source).filter(facet=value)

    def values_in(self, sessions: QuerySet[Session]) -> Iterable[str]:
        return sessions.values_list(self.source, flat=True).distinct()


class ManyValuedFacet(Facet):
    """Its source is a JSON column, and its values are that list's items or that object's keys."""

    def narrow(self, sessions: QuerySet[Session], value: str) -> QuerySet[Session]:
        if connection.vendor != "sqlite":
            return sessions.filter(**{f"{self.source.name}__has_key": value})
        # SQLite has no JSON containment, so the value is found as a whole string of the column's text.
        item = rf"(^[\[{{]|, ){re.escape(json.dumps(value))}(, |: |\]$)"
        return sessions.filter(**{f"{self.source.name}__regex": item})

    def values_in(self, sessions: QuerySet[Session]) -> Iterable[str]:
        # One long text is parsed much sooner than a short one for each session.
        texts = sessions.values_list(Cast(self.source, TextField()), flat=True).distinct()
        return {value for values in json.loads(f"[{','.join(texts)}]") for value in values}


def agent_of(session: Session) -> str:
    """`AGENT` of one session. As an annotation it would be worked out for every session that a list sorts."""
    paths = (path.partition("__") for path in _AGENT_PATHS)
    values = (getattr(session, column).get(key) if key else getattr(session, column) for column, _, key in paths)
    return next(filter(None, map(as_text, values)), "")


_AGENT_PATHS = ("metadata__agent", "traced_agent", "metadata__format", "metadata__command")
AGENT = first_text(*_AGENT_PATHS)
# Each is a filter of the session list, of `GET /api/sessions` and of search.
FACETS = (
    Facet("creator", _("Recorded by"), F("creator__username")),
    Facet("agent", _("Agent"), AGENT),
    Facet("userId", _("User ID"), F("user_id")),
    Facet("version", _("Version"), F("version")),
    Facet("environment", _("Environment"), F("environment")),
    ManyValuedFacet("model", _("Model"), F("calls_by_model")),
    ManyValuedFacet("tag", _("Tag"), F("tags")),
)


def filter_sessions(sessions: QuerySet[Session], filters: Record) -> QuerySet[Session]:
    sessions = sessions.filter(**{lookup: filters[name] for name, lookup in _LOOKUPS.items() if name in filters})
    if "began" in filters:
        sessions = sessions.filter(filters["began"].holds("first_time"))
    if "group" in filters:
        sessions = sessions.filter(GROUPS[filters["group"]].condition)
    if "failed" in filters:
        has_failures = Q(failed_tool_calls__gt=0)
        sessions = sessions.filter(has_failures if filters["failed"] else ~has_failures)
    for facet in FACETS:
        if value := filters.get(facet.name):
            sessions = facet.narrow(sessions, value)
    return sessions
