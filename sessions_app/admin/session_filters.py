"""The filters of the session list."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import PAGE_VAR
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from sessions_app.access import caller_of, visible_projects, visible_sessions
from sessions_app.filtering import FACETS, Facet, filter_sessions

MOST_CHOICES = 1000


class RemovableFilter(admin.SimpleListFilter):
    """While it is set, a chip above the list says so."""

    def link_without(self) -> str:
        rest = self.request.GET.copy()
        for name in (str(self.parameter_name), PAGE_VAR):
            rest.pop(name, None)
        return f"?{rest.urlencode()}"


class FacetFilter(RemovableFilter):
    """A list of every value or, where there are too many for that, a field to type one in."""

    facet: Facet
    template = "admin/runreel/facet_filter.html"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        # Django would ask for these on every action too, and count the sessions of each.
        return []

    def has_output(self) -> bool:
        return True

    def choices(self, changelist: Any) -> Iterator[Any]:
        values = {*self.facet.values_in(visible_sessions(caller_of(self.request))), self.value()}
        others = {name: sent for name, sent in changelist.filter_params.items() if name != self.parameter_name}
        is_listed = len(values) <= MOST_CHOICES
        listed = sorted(filter(None, values), key=str.casefold) if is_listed else []
        yield {"is_listed": is_listed, "listed": listed, "other_parameters": others.items()}

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return filter_sessions(queryset, {self.facet.name: self.value()})


FACET_FILTERS = [
    type("FacetFilter", (FacetFilter,), {"facet": facet, "title": facet.label, "parameter_name": facet.name})
    for facet in FACETS
]


class ProjectFilter(admin.SimpleListFilter):
    title = _("project")
    parameter_name = "project"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(project.name, project.name) for project in visible_projects(caller_of(request))]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return filter_sessions(queryset, {"project": self.value()} if self.value() else {})


class FailureFilter(admin.SimpleListFilter):
    title = _("failed steps")
    parameter_name = "failed"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("true", _("Some")), ("false", _("None"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return filter_sessions(queryset, {"failed": self.value() == "true"} if self.value() else {})


class WorkFilter(admin.SimpleListFilter):
    """Traces of web requests, or of an agent being built, would bury the runs."""

    title = _("traces with no agent's work")
    parameter_name = "noWork"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("true", _("Only those"))]

    def choices(self, changelist: Any) -> Iterator[Any]:
        default, *others = super().choices(changelist)
        yield from (default | {"display": _("Left out")}, *others)

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(holds_no_work=self.value() == "true")
