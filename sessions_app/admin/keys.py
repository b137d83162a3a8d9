from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from rest_framework_api_key.admin import APIKey
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from sessions_app import projects
from sessions_app.access import caller_of, owned_projects, visible_projects
from sessions_app.admin.base import MemberAdmin, admin_page, time_with_zone
from sessions_app.api.base import base_url
from sessions_app.models import KEY_MARK, SCOPES, ApiKey

# The library registers a key model of its own, which we do not use.
admin.site.unregister(APIKey)


class KeyForm(forms.ModelForm):
    scopes = forms.MultipleChoiceField(
        choices=[(scope, scope) for scope in SCOPES],
        initial=SCOPES,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="An agent that only records needs only write.",
    )

    class Meta:
        model = ApiKey
        fields = ("name", "project", "scopes", "expiry_date")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if expiry := self.fields.get("expiry_date"):
            zone = timezone.get_current_timezone_name()
            expiry.help_text = gettext("In the time zone %(zone)s. Empty never expires.") % {"zone": zone}


@admin.register(ApiKey)
class KeyAdmin(MemberAdmin):
    form = KeyForm
    list_display = ("name", "begins_with", "project", "user", "scope_list", "created", "expires", "in_force")
    list_display_links = None
    list_select_related = ("project", "user")
    search_fields = ("name", "prefix")
    actions = ["revoke"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiKey]:
        """One's own keys in one's projects, and all the keys of the projects that one owns."""
        caller = caller_of(request)
        keys = ApiKey.objects.annotate(is_in_force=Exists(projects.keys_in_force().filter(pk=OuterRef("pk"))))
        if caller.user.is_superuser:
            return keys
        owned = owned_projects(caller)
        return keys.filter(Q(user=caller.user, project__in=visible_projects(caller)) | Q(project__in=owned))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = visible_projects(caller_of(request))
        return super().formfield_for_foreignkey(db_field, request, queryset=choices, initial=choices.first(), **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.user = request.user
        obj.secret = projects.issue_key(obj, caller_of(request))

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        """Shown in the response itself: a message would put the key in a cookie."""
        return admin_page(request, "new_key", title="New API key", key=obj.secret, base_url=base_url(request))

    @admin.action(description="Revoke selected keys")
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        self.message_user(request, f"Revoked {projects.revoke_keys(keys, caller_of(request))}.")

    def begins_with(self, key: ApiKey) -> str:
        return f"{KEY_MARK}{key.prefix}…"

    @admin.display(description="scopes")
    def scope_list(self, key: ApiKey) -> str:
        return ", ".join(key.scopes)

    @admin.display(description=_("Expires"), ordering="expiry_date")
    def expires(self, key: ApiKey) -> str:
        return time_with_zone(key.expiry_date) if key.expiry_date else gettext("Never")

    @admin.display(boolean=True)
    def in_force(self, key: Any) -> bool:
        return key.is_in_force
