"""The columns of the session list."""

from collections.abc import Iterable
from typing import Any

from django.contrib.admin.views.main import ORDER_VAR, ChangeList
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db.models import F, FloatField
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from runreel.schema.figures import format_count, format_duration
from runreel.schema.timestamps import to_datetime
from sessions_app.cost_display import cost_html
from sessions_app.filtering import AGENT, agent_of
from sessions_app.models import Session, Status

_MOST_SHOWN = 3
_ORDERS = {
    "session": _("Newest"),
    "length": _("Length"),
    "steps": _("Steps"),
    "tokens": _("Tokens"),
    "price": _("Cost"),
}
_STATUS_COLOURS = {"running": "info", "waiting": "info", "stopped": "success", "error": "danger", "stale": "warning"}


def _day_of_an_earlier_run(session: Session) -> list[str]:
    """An import is listed by when it came in, and counted on the dashboard by when it ran."""
    ran = to_datetime(session.first_time) if session.first_time else session.created_at
    return [_("ran %(day)s") % {"day": timezone.localdate(ran)}] if (session.created_at - ran).days > 0 else []


def _sortable(figure: Any) -> Coalesce:
    """The databases disagree on where null goes, and a sum of two counts can overflow an integer."""
    return Coalesce(Cast(figure, FloatField()), 0.0)


def _filter_links(facet: str, values: Iterable[str]) -> str:
    values = list(filter(None, values))
    shown, more = values[:_MOST_SHOWN], values[_MOST_SHOWN:]
    markup = '<a class="rr-facet" href="?{}" title="{}">{}</a>'
    links = format_html_join(" ", markup, ((urlencode({facet: value}), value, value) for value in shown))
    if more:
        return format_html('{} <span class="rr-muted" title="{}">+{}</span>', links, ", ".join(more), len(more))
    return links or "–"


def order_links(listing: ChangeList) -> list[tuple[Any, str, bool]]:
    """For a phone, which shows no headings to sort by. Each is a label, an address, and whether it is in force."""
    orders = {f"-{listing.list_display.index(column)}": label for column, label in _ORDERS.items()}
    chosen = listing.params.get(ORDER_VAR) or next(iter(orders))
    return [(label, listing.get_query_string({ORDER_VAR: order}), order == chosen) for order, label in orders.items()]


class SessionColumns:
    @display(description=_("Session"), ordering="created_at")
    def session(self, session: Session) -> str:
        details = [
            *[_("Pinned")] * session.pinned,
            naturaltime(session.created_at),
            *_day_of_an_earlier_run(session),
            session.project.name,
        ]
        markup = '<span class="rr-session-title">{}</span> <span class="rr-muted">{}</span>'
        return format_html(markup, session, " · ".join(map(str, details)))

    @display(description=_("Recorded by"), ordering="creator__username")
    def recorded_by(self, session: Session) -> str:
        return _filter_links("creator", [session.creator.username] if session.creator else [])

    @display(description=_("Agent"), ordering=AGENT)
    def agent(self, session: Session) -> str:
        return _filter_links("agent", [agent_of(session)])

    @display(description=_("Model"))
    def models_called(self, session: Session) -> str:
        return _filter_links("model", session.model_names)

    @display(description=_("Tags"))
    def tag_links(self, session: Session) -> str:
        return _filter_links("tag", session.tags)

    @display(description=_("Status"), ordering="status", label=_STATUS_COLOURS)
    def state(self, session: Session) -> tuple[str, str]:
        return session.status, str(Status(session.status).label)

    @display(description=_("Length"), ordering=_sortable(F("last_time") - F("first_time")))
    def length(self, session: Session) -> str:
        return format_duration(session.duration_ms)

    @display(description=_("Steps"), ordering="tool_calls")
    def steps(self, session: Session) -> int:
        return session.tool_calls

    @display(description=_("Tokens"), ordering=_sortable("input_tokens") + _sortable("output_tokens"))
    def tokens(self, session: Session) -> str:
        counts = [count for count in (session.input_tokens, session.output_tokens) if count is not None]
        return format_count(sum(counts) if counts else None)

    @display(description=_("Cost"), ordering=_sortable("cost"))
    def price(self, session: Session) -> str:
        return cost_html(session.cost, session.partial_costs)

    @display(description=_("Replay"))
    def replay(self, session: Session) -> str:
        return format_html(
            '<a class="rr-button primary small" href="{}">▶ {}</a>', session.get_absolute_url(), _("Replay")
        )
