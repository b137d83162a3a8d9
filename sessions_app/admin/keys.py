from datetime import datetime, time
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from rest_framework_api_key.admin import APIKey
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from sessions_app import members, projects
from sessions_app.access import caller_of, may_write, owned_projects, visible_projects
from sessions_app.admin.base import MemberAdmin, admin_page, digest_of_form, time_with_zone
from sessions_app.admin.editing import LocksWhileSaving
from sessions_app.api.base import base_url
from sessions_app.audit_words import scope_in_words
from sessions_app.expiry import validate_expiry
from sessions_app.models import KEY_MARK, SCOPES, ApiKey

# The library registers a key model of its own, which we do not use.
admin.site.unregister(APIKey)


class ExpiryField(forms.SplitDateTimeField):
    """The browser's own pickers. A day alone lasts to its end."""

    def __init__(self) -> None:
        day: dict[str, Any] = {"type": "date", "class": "rr-input", "aria-label": _("Date")}
        hour: dict[str, Any] = {"type": "time", "class": "rr-input", "aria-label": _("Time")}
        widget = forms.SplitDateTimeWidget(date_attrs=day, time_attrs=hour)
        super().__init__(label=_("Expires"), required=False, widget=widget, validators=[validate_expiry])

    def compress(self, data_list: Any) -> datetime | None:
        if data_list and data_list[1] is None:
            data_list = [data_list[0], time(23, 59, 59)]
        return super().compress(data_list)


class KeyForm(forms.ModelForm):
    scopes = forms.MultipleChoiceField(
        label=_("Scopes"),
        choices=[(scope, scope_in_words(scope)) for scope in SCOPES],
        initial=SCOPES,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text=_("An agent that only records needs only write."),
    )
    expiry_date = ExpiryField()

    class Meta:
        model = ApiKey
        fields = ("name", "project", "scopes", "expiry_date")
        labels = {"name": _("Name")}
        help_texts = {"name": _("To tell it from your other keys.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if expiry := self.fields.get("expiry_date"):
            zone = timezone.get_current_timezone_name()
            expiry.help_text = gettext("In the time zone %(zone)s. Empty never expires.") % {"zone": zone}


@admin.register(ApiKey)
class KeyAdmin(LocksWhileSaving, MemberAdmin):
    form = KeyForm
    list_display = ("key_name", "begins_with", "project", "user", "scope_list", "made", "expires", "in_force")
    list_display_links = None
    list_select_related = ("project", "user")
    search_fields = ("name", "prefix")
    search_help_text = _("Search names and beginnings")
    actions = ["revoke"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiKey]:
        """One's own keys in one's projects, and all the keys of the projects that one owns."""
        caller = caller_of(request)
        keys = ApiKey.objects.annotate(is_in_force=Exists(projects.keys_in_force().filter(pk=OuterRef("pk"))))
        if caller.user.is_superuser:
            return keys
        owned = owned_projects(caller)
        return keys.filter(Q(user=caller.user, project__in=visible_projects(caller)) | Q(project__in=owned))

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        """Also finds a key as the list shows it, or whole."""
        found, may_repeat = super().get_search_results(request, queryset, search_term)
        prefix = search_term.strip().removeprefix(KEY_MARK).partition(".")[0].removesuffix("…")
        return found | queryset.filter(prefix__startswith=prefix), may_repeat

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def lock(self, request: HttpRequest, object_id: str | None) -> None:
        members.lock()

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not visible_projects(caller_of(request)).exists():
            return admin_page(request, "key_needs_project", title=gettext("New API key"))
        with self.locked(request):
            digest = digest_of_form(request)
            if made := digest and self.get_queryset(request).filter(form_digest=digest).first():
                note = gettext(
                    "This form has already made the key %s, which cannot be shown again. "
                    "If you did not copy it, revoke it and make another."
                )
                messages.warning(request, note % self.begins_with(made))
                return redirect("admin:sessions_app_apikey_changelist")
            # Either button would lead to the new key all the same.
            buttons = {"show_save_and_add_another": False, "show_save_and_continue": False}
            return super().add_view(request, form_url, buttons | (extra_context or {}))

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = visible_projects(caller_of(request))
        return super().formfield_for_foreignkey(db_field, request, queryset=choices, initial=choices.first(), **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.user, obj.form_digest = request.user, digest_of_form(request)
        obj.secret = projects.issue_key(obj, caller_of(request))

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        """Shown in the response itself: a message would put the key in a cookie."""
        context = {"key": obj.secret, "may_write": may_write(caller_of(request), obj.project_id)}
        return admin_page(request, "new_key", title=gettext("New API key"), base_url=base_url(request), **context)

    @admin.action(description=_("Revoke selected keys"))
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        messages.success(request, gettext("Keys revoked: %d.") % projects.revoke_keys(keys, caller_of(request)))

    @admin.display(description=_("Name"), ordering="name")
    def key_name(self, key: ApiKey) -> str:
        return key.name

    @admin.display(description=_("Begins with"))
    def begins_with(self, key: ApiKey) -> str:
        return f"{KEY_MARK}{key.prefix}…"

    @admin.display(description=_("Scopes"))
    def scope_list(self, key: ApiKey) -> str:
        return ", ".join(str(scope_in_words(scope)) for scope in key.scopes)

    @admin.display(description=_("Created"), ordering="created")
    def made(self, key: ApiKey) -> str:
        return time_with_zone(key.created)

    @admin.display(description=_("Expires"), ordering="expiry_date")
    def expires(self, key: ApiKey) -> str:
        return time_with_zone(key.expiry_date) if key.expiry_date else gettext("Never")

    @admin.display(description=_("In force"), boolean=True)
    def in_force(self, key: Any) -> bool:
        return key.is_in_force
