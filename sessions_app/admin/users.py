from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from unfold import forms

from sessions_app import accounts, audit, members, projects
from sessions_app.access import caller_of
from sessions_app.admin.deletion import Counts, ExplainsDeletion
from sessions_app.admin.editing import LocksWhileSaving
from sessions_app.audit_words import Action
from sessions_app.edit_forms import SavesOnlyChanges
from sessions_app.login import SetPasswordForm
from sessions_app.models import Membership

admin.site.unregister([User, Group])


class UserForm(SavesOnlyChanges, forms.UserChangeForm):
    class Meta(forms.UserChangeForm.Meta):
        help_texts = {
            "is_active": gettext_lazy("Switching this off locks them out, and revokes their API keys for good."),
            "is_superuser": gettext_lazy("Sees and manages every project and every user."),
        }

    def clean_is_active(self) -> bool:
        if self.initial["is_active"] and not self.cleaned_data["is_active"]:
            _refuse(members.needed_as_admins(self._this_user()) + members.needed_as_owners(self._this_user()))
        return self.cleaned_data["is_active"]

    def clean_is_superuser(self) -> bool:
        if self.initial["is_superuser"] and not self.cleaned_data["is_superuser"]:
            _refuse(members.needed_as_admins(self._this_user()))
        return self.cleaned_data["is_superuser"]

    def _this_user(self) -> QuerySet[User]:
        return User.objects.filter(pk=self.instance.pk)


def _refuse(reasons: list[str]) -> None:
    if reasons:
        raise ValidationError(reasons)


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin, LocksWhileSaving, ExplainsDeletion):
    """Access comes from project membership, so groups, permissions and the staff flag are left out."""

    form = UserForm
    add_form = forms.UserCreationForm
    change_password_form = SetPasswordForm
    list_display = ("username", "email", "is_active", "is_superuser", "last_login")
    list_filter = ("is_active", "is_superuser")
    fieldsets = ((None, {"fields": ("username", "password", "email", "is_active", "is_superuser")}),)
    delete_confirmation_template = delete_selected_confirmation_template = "admin/runreel/delete_users.html"

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_active and caller_of(request).user.is_superuser

    has_module_permission = has_add_permission = has_change_permission = has_delete_permission = has_view_permission

    def lock(self, request: HttpRequest, object_id: str | None) -> None:
        members.lock()

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        # Django's begins a transaction, and a writer must join the queue before it does that.
        with self.locked(request):
            return super().add_view(request, form_url, extra_context)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        with self.locked(request):
            return super().delete_view(request, object_id, extra_context)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse | None:
        with self.locked(request):
            return super().response_action(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            audit.record(Action.USER_MADE, caller_of(request), None, obj.get_username())
        elif form.changes:
            accounts.record_change(obj, form.initial["username"], form.changes, caller_of(request))
        super().save_model(request, obj, form, change)

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        accounts.delete(obj, caller_of(request))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            accounts.delete(user, caller_of(request))

    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> HttpResponse:
        response = super().user_change_password(request, id, form_url)
        # Django's view has no hook for a form that was saved, and leaves the page only then.
        if response.get("Location", request.get_full_path()) != request.get_full_path():
            audit.record(Action.PASSWORD_SET, caller_of(request), None, str(self.get_object(request, id)))
        return response

    def what_goes(self, chosen: QuerySet[User]) -> Counts:
        return {
            _("Users"): chosen.count(),
            _("API keys in force"): projects.keys_in_force().filter(user__in=chosen).count(),
            _("Memberships"): Membership.objects.filter(user__in=chosen).count(),
        }

    def refusals(self, chosen: QuerySet[User]) -> list[str]:
        return members.needed_as_admins(chosen) + members.needed_as_owners(chosen)
