from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from rest_framework_api_key.admin import APIKey
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from sessions_app import projects
from sessions_app.access import caller_of, visible_projects
from sessions_app.admin.base import MemberAdmin, admin_page
from sessions_app.api.base import base_url
from sessions_app.models import SCOPES, ApiKey, Membership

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


@admin.register(ApiKey)
class KeyAdmin(MemberAdmin):
    form = KeyForm
    list_display = ("name", "begins_with", "project", "user", "scope_list", "created", "expiry_date", "in_force")
    list_display_links = None
    list_select_related = ("project", "user")
    search_fields = ("name", "prefix")
    actions = ["revoke"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiKey]:
        """One's own keys, and all the keys of the projects that one owns."""
        user = caller_of(request).user
        owned = Membership.objects.filter(user=user, is_owner=True).values("project")
        return ApiKey.objects.all() if user.is_superuser else ApiKey.objects.filter(Q(user=user) | Q(project__in=owned))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = visible_projects(caller_of(request))
        return super().formfield_for_foreignkey(db_field, request, queryset=choices, initial=choices.first(), **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.user = request.user
        obj.secret = projects.issue_key(obj)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        """Shown in the response itself: a message would put the key in a cookie."""
        return admin_page(request, "new_key", title="New API key", key=obj.secret, base_url=base_url(request))

    @admin.action(description="Revoke selected keys")
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        self.message_user(request, f"Revoked {keys.update(revoked=True)}.")

    def begins_with(self, key: ApiKey) -> str:
        return f"{projects.KEY_MARK}{key.prefix}…"

    @admin.display(description="scopes")
    def scope_list(self, key: ApiKey) -> str:
        return ", ".join(key.scopes)

    @admin.display(boolean=True)
    def in_force(self, key: ApiKey) -> bool:
        return not (key.revoked or key.has_expired)
