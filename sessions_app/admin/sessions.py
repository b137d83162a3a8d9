"""The session list and a session's page. The higher apps each extend this class with their own part."""

from contextlib import suppress
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from runreel.schema.provenance import MAX_TAG_LENGTH, MOST_TAGS
from sessions_app import sessions
from sessions_app.access import (
    as_uuid,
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
from sessions_app.admin.session_columns import SessionColumns, order_links
from sessions_app.admin.session_filters import FACET_FILTERS, FailureFilter, ProjectFilter, WorkFilter
from sessions_app.admin.tag_text import join_tags, split_tags
from sessions_app.admin.zones import in_viewers_zone
from sessions_app.api.base import base_url
from sessions_app.edit_forms import SavesOnlyChanges
from sessions_app.models import Session
from sessions_app.writing import lock


class SessionForm(SavesOnlyChanges, forms.ModelForm):
    tags = forms.CharField(
        label=_("Tags"),
        required=False,
        max_length=4000,
        widget=UnfoldAdminTextInputWidget,
        help_text=_('With commas between. Quote a tag that holds one: "a, b".'),
    )

    class Meta:
        model = Session
        fields = ("title", "tags", "pinned")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["tags"] = join_tags(self.instance.tags)

    def clean_tags(self) -> list[str]:
        tags = split_tags(self.cleaned_data["tags"])
        if "tags" in self.changed_data and (len(tags) > MOST_TAGS or any(len(tag) > MAX_TAG_LENGTH for tag in tags)):
            message = gettext("A session can have %(count)d tags, of up to %(length)d characters each.")
            raise ValidationError(message, params={"count": MOST_TAGS, "length": MAX_TAG_LENGTH})
        return tags


@admin.register(Session)
class SessionAdmin(SessionColumns, LocksWhileSaving, ExplainsDeletion, MemberAdmin):
    form = SessionForm
    list_display: tuple[str, ...] = (
        *("replay", "session", "recorded_by", "agent", "models_called", "tag_links"),
        *("state", "length", "steps", "tokens", "price"),
    )
    list_display_links = ("session",)
    list_filter: tuple[Any, ...] = (
        *FACET_FILTERS,
        BeganFilter,
        GroupFilter,
        "status",
        FailureFilter,
        ProjectFilter,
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
    change_list_template = "admin/runreel/session_list.html"
    change_form_outer_before_template = "admin/runreel/session_summary.html"
    delete_confirmation_template = delete_selected_confirmation_template = "admin/runreel/delete_sessions.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Session]:
        return visible_sessions(caller_of(request)).select_related("project", "creator").defer("streams")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        found, may_repeat = super().get_search_results(request, queryset, search_term)
        if session_id := as_uuid(search_term.strip()):
            found |= queryset.filter(pk=session_id)
        return found, may_repeat

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        tags = "tags" if self.has_change_permission(request, obj) else "tag_list"
        return ((_("Details"), {"fields": ("title", tags, "pinned")}),)

    @admin.display(description=_("Tags"))
    def tag_list(self, session: Session) -> str:
        return format_html_join(" ", '<span class="rr-tag">{}</span>', ((tag,) for tag in session.tags)) or "–"

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        caller = caller_of(request)
        return may_write(caller, obj.project_id) if obj else writable_projects(caller).exists()

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return owns_session(caller_of(request).user, obj) if obj else self.has_change_permission(request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        caller = caller_of(request)
        context = {
            "base_url": base_url(request),
            "has_sessions": visible_sessions(caller).exists(),
            "projects": visible_projects(caller),
            "may_record": writable_projects(caller).exists(),
        }
        if "noWork" not in request.GET:
            context["without_work"] = visible_sessions(caller).filter(holds_no_work=True).count()
        return in_viewers_zone(request, partial(super().changelist_view, request, context | (extra_context or {})))

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        listing.order_links = order_links(listing)
        return listing

    def lock(self, request: HttpRequest, object_id: str | None) -> None:
        if object_id and (session := self.get_object(request, unquote(object_id))):
            with suppress(Session.DoesNotExist):
                lock(session)

    def save_model(self, request: HttpRequest, obj: Session, form: Any, change: bool) -> None:
        if details := {name: value for name, value in form.changes.items() if name in form.Meta.fields}:
            sessions.describe(obj, details)
            self.message_user(request, gettext("The session's details were saved."), messages.SUCCESS)
        elif not form.changes:
            self.message_user(request, gettext("Nothing was changed, so there was nothing to save."))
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
        if count := self._editable(request, queryset).update(pinned=True):
            messages.success(request, gettext("Sessions pinned: %d.") % count)

    @admin.action(description=_("Unpin"), permissions=["change"])
    def unpin(self, request: HttpRequest, queryset: QuerySet[Session]) -> None:
        if count := self._editable(request, queryset).update(pinned=False):
            messages.success(request, gettext("Sessions unpinned: %d.") % count)
