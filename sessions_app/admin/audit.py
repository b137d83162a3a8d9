"""The audit log's page."""

from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from sessions_app import audit
from sessions_app.access import caller_of, owned_projects, owns_any
from sessions_app.admin.base import MemberAdmin, time_with_zone
from sessions_app.audit_words import Action, Source, detail_in_words
from sessions_app.models import KEY_MARK, AuditEntry, Session


class ActionFilter(admin.SimpleListFilter):
    title = _("action")
    parameter_name = "action"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return list(Action.choices)

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(action=self.value()) if self.value() else queryset


class OwnedProjectFilter(admin.SimpleListFilter):
    title = _("project")
    parameter_name = "project"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(project.name, project.name) for project in owned_projects(caller_of(request))]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(project__name=self.value()) if self.value() else queryset


@admin.register(AuditEntry)
class AuditAdmin(MemberAdmin):
    list_display = fields = ("time", "who", "what", "about", "particulars", "where")
    list_display_links = None
    list_filter = (OwnedProjectFilter, ActionFilter, "at")
    list_fullwidth = True
    list_per_page = 50
    search_fields = ("actor", "actor_key", "subject", "session_id", "project_name")
    search_help_text = _("Search names, keys and session ids")
    actions = None

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_active and owns_any(caller_of(request))

    has_module_permission = has_view_permission

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        """A title is looked up each time, so that a scrub or a deletion reaches it."""
        titles = Session.objects.filter(pk=OuterRef("session_id"), project=OuterRef("project")).values("title")
        return audit.visible_entries(caller_of(request)).annotate(session_title=Subquery(titles))

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        """A key is searched for as it is shown."""
        return super().get_search_results(request, queryset, search_term.strip().removeprefix(KEY_MARK).rstrip("…"))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": gettext("Audit log")} | (extra_context or {}))

    @admin.display(description=_("Time"), ordering="pk")
    def time(self, entry: AuditEntry) -> str:
        return time_with_zone(entry.at)

    @admin.display(description=_("Who"))
    def who(self, entry: AuditEntry) -> str:
        if entry.source:
            return format_html('<span class="rr-muted">{}</span>', Source(entry.source).label)
        key = f"{KEY_MARK}{entry.actor_key}…" if entry.actor_key else ""
        return format_html('{} <span class="rr-muted">{}</span>', entry.actor, key)

    @admin.display(description=_("What"))
    def what(self, entry: AuditEntry) -> str:
        return str(Action(entry.action).label)

    @admin.display(description=_("About"))
    def about(self, entry: Any) -> str:
        if entry.session_id is None:
            return entry.subject
        if entry.session_title is None:
            return format_html('<span class="rr-muted">{}</span>', entry.session_id)
        url = reverse("player", args=[entry.session_id])
        return format_html('<a class="rr-link" href="{}">{}</a>', url, entry.session_title or entry.session_id)

    @admin.display(description=_("Details"))
    def particulars(self, entry: AuditEntry) -> str:
        words = (detail_in_words(*detail) for detail in entry.details.items())
        # One element, or a phone would lay each part out as a column.
        return format_html("<span>{}</span>", format_html_join(" · ", '<span class="rr-muted">{}</span> {}', words))

    @admin.display(description=_("project"))
    def where(self, entry: AuditEntry) -> str:
        return entry.project_name
