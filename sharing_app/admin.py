"""Adds sharing to the admin: on a session's page, as bulk actions, and as lists of links and changes."""

from typing import Any, cast

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpRequest
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.text import format_lazy
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display
from unfold.widgets import UnfoldAdminRadioSelectWidget, UnfoldBooleanSwitchWidget

from events_app.admin import RecordedSessionAdmin
from runreel.errors import RunreelError
from runreel.schema.values import Record
from sessions_app.access import caller_of, shareable_projects, visible_sessions
from sessions_app.admin.base import MemberAdmin, time_with_zone
from sessions_app.admin.deletion import SESSION_PARTS
from sessions_app.admin.sessions import SessionForm
from sessions_app.models import Session
from sessions_app.sharing_words import author_in_words, description_in_words
from sharing_app import links
from sharing_app.access import live_links, main_link
from sharing_app.forms import FLAGS, flag_fields, with_flags_gathered
from sharing_app.models import Mode, ShareLink, SharingChange

_SHARING_FIELDS = ("mode", *FLAGS)
_SHARING_FIELDSETS = (
    (_("Sharing"), {"fields": ("mode", "link")}),
    (
        _("What the main link hides"),
        {"fields": tuple(FLAGS), "description": _("Each clip and further link has settings of its own.")},
    ),
)
_EXPIRED = "expired"

admin.site.unregister(Session)
SESSION_PARTS.append((_("Links in force"), live_links))


def _expired_links() -> QuerySet[ShareLink]:
    return ShareLink.objects.filter(expires_at__lte=timezone.now()).exclude(mode=Mode.PRIVATE)


def _reach(session: Any) -> str:
    """Who can see a session now. Its main link's mode alone does not say: that link may be expired, or have no key."""
    if main := next((link for link in session.live_links if link.is_main), None):
        return main.get_mode_display()
    if count := len(session.live_links):
        if all(link.clip for link in session.live_links):
            return ngettext("%d clip only", "%d clips only", count) % count
        return ngettext("%d further link only", "%d further links only", count) % count
    return gettext("Expired") if session.expired_links else str(Mode.PRIVATE.label)


def _copy_button(link: ShareLink) -> str:
    markup = '<button type="button" class="rr-link" data-copy="{}{}" data-done="{}">{}</button>'
    return format_html(markup, settings.RUNREEL_PUBLIC_URL, link.path, _("Copied"), _("Copy link")) if link.path else ""


_FlagFields: Any = type(
    "FlagFields",
    (forms.Form,),
    {
        name: forms.BooleanField(
            label=format_lazy(_("Hide {noun}"), noun=_(flag.noun)),
            help_text=_(flag.label),
            required=False,
            widget=UnfoldBooleanSwitchWidget,
        )
        for name, flag in FLAGS.items()
    },
)


class SharedSessionForm(SessionForm, _FlagFields):
    mode = forms.ChoiceField(
        label=_("Who can see it"),
        choices=Mode.choices,
        widget=UnfoldAdminRadioSelectWidget(radio_style=admin.HORIZONTAL),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        link = main_link(self.instance)
        self.initial = {**self.initial, "mode": link.mode, **flag_fields(link)}
        if link.mode != Mode.PRIVATE and link not in self.instance.live_links:
            labels = dict(Mode.choices) | {link.mode: f"{link.get_mode_display()} ({_reach(self.instance)})"}
            cast(forms.ChoiceField, self.fields["mode"]).choices = list(labels.items())


class ModeFilter(admin.SimpleListFilter):
    title = _("sharing")
    parameter_name = "mode"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [*Mode.choices, (_EXPIRED, _("Expired"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() in (Mode.SHARED, Mode.PUBLIC):
            return queryset.filter(pk__in=live_links().filter(mode=self.value()).values("session"))
        shut = queryset.exclude(pk__in=live_links().values("session"))
        if self.value() == _EXPIRED:
            return shut.filter(pk__in=_expired_links().values("session"))
        return shut if self.value() else queryset


@admin.register(Session)
class SharedSessionAdmin(RecordedSessionAdmin):
    form = SharedSessionForm
    list_display = (*RecordedSessionAdmin.list_display, "sharing")
    list_filter = (*RecordedSessionAdmin.list_filter, ModeFilter)
    actions = [*RecordedSessionAdmin.actions, "make_private", "make_shared", "make_public"]
    readonly_fields = ("link", "sharing")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Session]:
        live = Prefetch("links", live_links().order_by("pk"), to_attr="live_links")
        expired = Prefetch("links", _expired_links(), to_attr="expired_links")
        may_share = Q(project__in=shareable_projects(caller_of(request)))
        return super().get_queryset(request).prefetch_related(live, expired).annotate(may_share=may_share)

    def has_share_permission(self, request: HttpRequest) -> bool:
        return shareable_projects(caller_of(request)).exists()

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj and not obj.may_share:
            return ((_("Sharing"), {"fields": ("sharing",)}), *super().get_fieldsets(request, obj))
        return (*_SHARING_FIELDSETS, *super().get_fieldsets(request, obj))

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        # A page from before they lost the right still sends a mode, and a change to it is refused in words.
        if obj and not obj.may_share and "mode" not in request.POST:
            kwargs["form"] = SessionForm
        return super().get_form(request, obj, change, **kwargs)

    def save_model(self, request: HttpRequest, obj: Session, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if changed := {name: value for name, value in form.changes.items() if name in _SHARING_FIELDS}:
            self._share(request, [obj], with_flags_gathered(changed))

    def response_change(self, request: HttpRequest, obj: Session) -> Any:
        """Stay on the page, where the new link is."""
        return redirect(request.get_full_path())

    def _share(self, request: HttpRequest, sessions: Any, fields: Record) -> None:
        done = 0
        for session in sessions:
            try:
                link = links.set_sharing(session, caller_of(request), fields)
            except RunreelError as error:
                messages.error(request, f"{session.external_id}: {error}")
                continue
            if link.has_expired and fields.get("mode") in (Mode.SHARED, Mode.PUBLIC):
                warning = gettext("%s: its link has expired, and stays shut until you give it a new expiry.")
                messages.warning(request, warning % session.external_id)
            else:
                done += 1
        if done:
            messages.success(request, _("Sessions whose sharing was changed: %d.") % done)

    @admin.action(description=_("Make private"), permissions=["share"])
    def make_private(self, request: HttpRequest, queryset: QuerySet[Session]) -> None:
        self._share(request, queryset, {"mode": Mode.PRIVATE})

    @admin.action(description=_("Share by link"), permissions=["share"])
    def make_shared(self, request: HttpRequest, queryset: QuerySet[Session]) -> None:
        self._share(request, queryset, {"mode": Mode.SHARED})

    @admin.action(description=_("Make public"), permissions=["share"])
    def make_public(self, request: HttpRequest, queryset: QuerySet[Session]) -> None:
        self._share(request, queryset, {"mode": Mode.PUBLIC})

    @display(description=_("Sharing"))
    def sharing(self, session: Any) -> str:
        if not session.live_links:
            return format_html('<span class="rr-muted">{}</span>', _reach(session))
        copy = next((_copy_button(link) for link in session.live_links if link.is_main and session.may_share), "")
        return format_html("{}<br>{}", _reach(session), copy)

    @display(description=_("Links"))
    def link(self, session: Any) -> str:
        context = {
            "session": session,
            "link": main_link(session),
            "others": [link for link in session.live_links if not link.is_main],
            "public_url": settings.RUNREEL_PUBLIC_URL,
        }
        return render_to_string("admin/runreel/main_link.html", context)


class _SessionColumn:
    @display(description=_("Session"))
    def of_session(self, row: ShareLink | SharingChange) -> str:
        return format_html(
            '<a class="rr-title" href="{}">{}</a>', reverse("sharing", args=[row.session_id]), row.session
        )


@admin.register(ShareLink)
class LinkAdmin(_SessionColumn, MemberAdmin):
    list_display = ("of_session", "name", "mode", "hides", "steps", "views", "expires", "copy")
    list_display_links = None
    list_filter = ("mode",)
    ordering = ("-created_at",)
    actions = ["rotate", "revoke"]
    fields = ("label", "mode", "views", "expires")

    def get_queryset(self, request: HttpRequest) -> QuerySet[ShareLink]:
        sessions = Session.objects.filter(project__in=shareable_projects(caller_of(request)))
        return live_links().filter(session__in=sessions).select_related("session__project")

    @admin.action(description=_("Give selected links new keys"))
    def rotate(self, request: HttpRequest, queryset: QuerySet[ShareLink]) -> None:
        with_keys = queryset.filter(mode=Mode.SHARED)
        for link in with_keys:
            links.rotate(link.session, link.pk, caller_of(request))
        messages.success(request, gettext("Links given new keys: %d.") % len(with_keys))
        if queryset.filter(mode=Mode.PUBLIC).exists():
            messages.warning(request, gettext("A public link has no key, and stays as it is."))

    @admin.action(description=_("Revoke selected links"))
    def revoke(self, request: HttpRequest, queryset: QuerySet[ShareLink]) -> None:
        # A main link takes the others with it, so it goes last.
        chosen = queryset.order_by("is_main")
        for link in chosen:
            links.revoke(link.session, link.pk, caller_of(request))
        messages.success(request, gettext("Links revoked: %d.") % len(chosen))

    @display(description=_("Name"))
    def name(self, link: ShareLink) -> str:
        return str(link)

    @display(description=_("Hides"))
    def hides(self, link: ShareLink) -> str:
        return ", ".join(link.hides) or gettext("nothing")

    @display(description=_("Steps"))
    def steps(self, link: ShareLink) -> str:
        return f"{link.first_step or ''}–{link.last_step or ''}" if link.clip else gettext("All")

    @display(description=_("Expires"), ordering="expires_at")
    def expires(self, link: ShareLink) -> str:
        return time_with_zone(link.expires_at) if link.expires_at else gettext("Never")

    @display(description=_("Link"))
    def copy(self, link: ShareLink) -> str:
        return _copy_button(link)


@admin.register(SharingChange)
class ChangeAdmin(_SessionColumn, MemberAdmin):
    list_display = ("time", "who", "of_session", "particulars")
    list_display_links = None
    fields = ("time", "who", "particulars")

    def get_queryset(self, request: HttpRequest) -> QuerySet[SharingChange]:
        return SharingChange.objects.filter(session__in=visible_sessions(caller_of(request))).select_related("session")

    @display(description=_("Time"), ordering="at")
    def time(self, change: SharingChange) -> str:
        return time_with_zone(change.at)

    @display(description=_("Who"), ordering="author")
    def who(self, change: SharingChange) -> str:
        return author_in_words(change.author)

    @display(description=_("Change"))
    def particulars(self, change: SharingChange) -> str:
        return description_in_words(change.description)
