"""The session list and a session's page. The higher apps each extend this class with their own part."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display
from unfold.widgets import UnfoldAdminTextInputWidget

from runreel.schema.figures import format_count, format_duration
from runreel.schema.timestamps import to_datetime
from sessions_app import sessions
from sessions_app.access import (
    caller_of,
    may_write,
    owned_sessions,
    owns_session,
    visible_projects,
    visible_sessions,
    writable_projects,
)
from sessions_app.admin.base import MemberAdmin
from sessions_app.admin.dashboard_filters import BeganFilter, GroupFilter
from sessions_app.admin.deletion import Counts, ExplainsDeletion, contents_of, some_names
from sessions_app.admin.editing import LocksWhileSaving
from sessions_app.api.base import base_url
from sessions_app.cost_display import cost_html
from sessions_app.edit_forms import SavesOnlyChanges
from sessions_app.filtering import filter_sessions
from sessions_app.models import Session, Status
from sessions_app.writing import lock

_STATUS_COLOURS = {"running": "info", "waiting": "info", "stopped": "success", "error": "danger", "stale": "warning"}


def _day_of_an_earlier_run(session: Session) -> list[str]:
    """An import is listed by when it came in, and counted on the dashboard by when it ran."""
    ran = to_datetime(session.first_time) if session.first_time else session.created_at
    return [_("ran %(day)s") % {"day": ran.date()}] if (session.created_at - ran).days > 0 else []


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


class TagFilter(admin.SimpleListFilter):
    title = _("tag")
    parameter_name = "tag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        recent = visible_sessions(caller_of(request)).order_by("-created_at").values_list("tags", flat=True)[:500]
        tags = sorted({tag for tags in recent for tag in tags})[:30]
        return [(tag, tag) for tag in dict.fromkeys([*tags, *request.GET.getlist("tag")])]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return filter_sessions(queryset, {"tag": self.value()})


class SessionForm(SavesOnlyChanges, forms.ModelForm):
    tags = forms.CharField(
        required=False, max_length=4000, widget=UnfoldAdminTextInputWidget, help_text=_("With commas.")
    )

    class Meta:
        model = Session
        fields = ("title", "tags", "pinned")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["tags"] = ", ".join(self.instance.tags)

    def clean_tags(self) -> list[str]:
        return [tag.strip()[:64] for tag in self.cleaned_data["tags"].split(",") if tag.strip()]


@admin.register(Session)
class SessionAdmin(LocksWhileSaving, ExplainsDeletion, MemberAdmin):
    form = SessionForm
    list_display: tuple[str, ...] = ("replay", "session", "state", "length", "steps", "tokens", "price")
    list_display_links = ("session",)
    list_filter: tuple[Any, ...] = (
        BeganFilter,
        GroupFilter,
        "status",
        FailureFilter,
        ProjectFilter,
        TagFilter,
        "pinned",
        "created_at",
        WorkFilter,
    )
    list_per_page = 20
    list_fullwidth = True
    search_fields = ("title", "external_id")
    search_help_text = _("Search titles and ids")
    ordering = ("-created_at",)
    actions: list[str] = ["pin", "unpin"]
    fieldsets: tuple[Any, ...] = ((_("Details"), {"fields": ("title", "tags", "pinned")}),)
    change_list_template = "admin/runreel/session_list.html"
    change_form_outer_before_template = "admin/runreel/session_summary.html"
    delete_confirmation_template = delete_selected_confirmation_template = "admin/runreel/delete_sessions.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Session]:
        return visible_sessions(caller_of(request)).select_related("project").defer("streams")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        caller = caller_of(request)
        return may_write(caller, obj.project_id) if obj else writable_projects(caller).exists()

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return owns_session(caller_of(request).user, obj) if obj else self.has_change_permission(request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"base_url": base_url(request), "has_sessions": visible_sessions(caller_of(request)).exists()}
        if "noWork" not in request.GET:
            context["without_work"] = visible_sessions(caller_of(request)).filter(holds_no_work=True).count()
        return super().changelist_view(request, context | (extra_context or {}))

    def lock(self, request: HttpRequest, object_id: str | None) -> None:
        if object_id and (session := self.get_object(request, unquote(object_id))):
            with suppress(Session.DoesNotExist):
                lock(session)

    def save_model(self, request: HttpRequest, obj: Session, form: Any, change: bool) -> None:
        if details := {name: value for name, value in form.changes.items() if name in form.Meta.fields}:
            sessions.describe(obj, details)
            self.message_user(request, gettext("The session's details were saved."), messages.SUCCESS)
        # The admin goes on to log the title, which is now redacted.
        obj.refresh_from_db()

    def what_goes(self, chosen: QuerySet[Session]) -> Counts:
        return contents_of(chosen)

    def forbidden(self, request: HttpRequest, chosen: QuerySet[Session]) -> list[str]:
        return some_names(chosen.exclude(pk__in=owned_sessions(caller_of(request).user)))

    def delete_model(self, request: HttpRequest, obj: Session) -> None:
        sessions.delete(obj, caller_of(request))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Session]) -> None:
        for session in queryset:
            sessions.delete(session, caller_of(request))

    def log_deletions(self, request: HttpRequest, queryset: Any) -> list:
        """A deleted session's title must not live on in the admin's log."""
        return []

    def _editable(self, request: HttpRequest, chosen: QuerySet[Session]) -> QuerySet[Session]:
        writable = writable_projects(caller_of(request))
        if count := chosen.exclude(project__in=writable).count():
            messages.error(request, gettext("Sessions left as they were, since you may only view them: %d.") % count)
        return chosen.filter(project__in=writable)

    @admin.action(description=_("Pin, to keep from retention"), permissions=["change"])
    def pin(self, request: HttpRequest, queryset: QuerySet[Session]) -> None:
        self._editable(request, queryset).update(pinned=True)

    @admin.action(description=_("Unpin"), permissions=["change"])
    def unpin(self, request: HttpRequest, queryset: QuerySet[Session]) -> None:
        self._editable(request, queryset).update(pinned=False)

    @display(description=_("Session"), ordering="created_at")
    def session(self, session: Session) -> str:
        details = [
            *[_("Pinned")] * session.pinned,
            naturaltime(session.created_at),
            *_day_of_an_earlier_run(session),
            session.project.name,
            *(f"#{tag}" for tag in session.tags),
        ]
        markup = '<span class="rr-title">{}</span><span class="rr-title rr-muted">{}</span>'
        return format_html(markup, session, " · ".join(map(str, details)))

    @display(description=_("Status"), ordering="status", label=_STATUS_COLOURS)
    def state(self, session: Session) -> tuple[str, str]:
        return session.status, str(Status(session.status).label)

    @display(description=_("Length"), ordering=F("last_time") - F("first_time"))
    def length(self, session: Session) -> str:
        return format_duration(session.duration_ms)

    @display(description=_("Steps"), ordering="tool_calls")
    def steps(self, session: Session) -> int:
        return session.tool_calls

    @display(description=_("Tokens"), ordering="input_tokens")
    def tokens(self, session: Session) -> str:
        counts = [count for count in (session.input_tokens, session.output_tokens) if count is not None]
        return format_count(sum(counts) if counts else None)

    @display(description=_("Cost"), ordering="cost")
    def price(self, session: Session) -> str:
        return cost_html(session.cost, session.partial_costs)

    @display(description=" ")
    def replay(self, session: Session) -> str:
        return format_html(
            '<a class="rr-button primary small" href="{}">▶ {}</a>', session.get_absolute_url(), _("Replay")
        )
