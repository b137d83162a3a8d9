"""The fields by which the dashboard and the failures' pages narrow their sessions."""

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from runreel.schema.values import Record
from sessions_app.admin.session_filters import MOST_CHOICES
from sessions_app.filtering import FACETS
from sessions_app.models import Session

_ANY = {"version": _("All versions"), "environment": _("All environments")}


def filter_choices(sessions: QuerySet[Session], chosen: Record) -> list[Record]:
    """A list where there are few values, a field where there are many, and neither where there is none."""
    pairs = list(sessions.order_by().values_list(*_ANY).distinct()[: MOST_CHOICES + 1])
    values = {name: {pair[at] for pair in pairs} for at, name in enumerate(_ANY)}
    shown = []
    for facet in FACETS:
        value = chosen.get(facet.name, "")
        listed = sorted({*values.get(facet.name, ()), value} - {""}, key=str.casefold)
        if listed or (facet.name == "userId" and sessions.exclude(user_id="").exists()):
            choices = listed if facet.name in _ANY and len(pairs) <= MOST_CHOICES else []
            named = {"name": facet.name, "label": facet.label, "any": _ANY.get(facet.name)}
            shown.append(named | {"value": value, "choices": choices})
    return shown
