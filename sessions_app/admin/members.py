"""The members on a project's page."""

from contextlib import suppress
from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline
from unfold.forms import PaginationInlineFormSet
from unfold.widgets import UnfoldAdminTextInputWidget

from sessions_app import members
from sessions_app.access import Caller, caller_of, owns_project
from sessions_app.admin.member_rows import bring_up_to_date
from sessions_app.edit_forms import SavesOnlyChanges
from sessions_app.models import Membership, Project, Role


def may_manage(request: HttpRequest, project: Project | None) -> bool:
    return project is None or owns_project(caller_of(request).user, project.pk)


class MemberForm(SavesOnlyChanges, forms.ModelForm):
    # Typed, since a list to choose from would show every user to anyone who makes a project.
    user = UsernameField(
        label=_("User name"),
        max_length=150,
        widget=UnfoldAdminTextInputWidget({"placeholder": _("Their exact user name"), "aria-label": _("User name")}),
    )

    class Meta:
        model = Membership
        fields = ("user", "role")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["user"].widget.attrs["autocomplete"] = "off"
        self.fields["role"].widget.attrs["aria-label"] = gettext("role")
        # Validation writes the form's values to the instance.
        self.member = self.instance.user if self.instance.pk else None
        self.initial = {**self.initial, "user": self.member.username if self.member else ""}

    def clean_user(self) -> User:
        name = self.cleaned_data["user"]
        if self.member and "user" not in self.changed_data:
            return self.member
        if user := User.objects.filter(username=name, is_active=True).first():
            return user
        raise ValidationError(gettext("There is no active user named “%(name)s”."), params={"name": name})


class MemberFormSet(PaginationInlineFormSet):
    """Works out the members that a save would leave, checks them as a whole, and writes the difference."""

    data: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.present = {member.user: member for member in self.get_queryset().all()}
        self.removed_meanwhile: list[str] = []
        # Without a sound management form there are no rows, and Django says so.
        with suppress(KeyError, ValueError):
            if isinstance(self.data, QueryDict):
                self.data, self.removed_meanwhile = bring_up_to_date(self.data, self.prefix, self.present.values())

    def clean(self) -> None:
        if self.removed_meanwhile:
            message = gettext("Since you opened this page, %(name)s was removed. Save again to add them back.")
            raise ValidationError([message % {"name": name} for name in self.removed_meanwhile])
        if any(self.errors):
            return
        self.wanted = self._wanted()
        owners = [user for user, member in self.present.items() if member.is_owner and user.is_active]
        if owners and not any(role == Role.OWNER and user.is_active for user, role in self.wanted.items()):
            raise ValidationError([members.last_owner_refusal(user, self.instance) for user in owners])

    def _wanted(self) -> dict[User, str]:
        """Each member, and their role."""
        wanted: dict[User, str] = {}
        deleted = self.deleted_forms
        for row in (form.cleaned_data for form in self.forms if form.cleaned_data and form not in deleted):
            if wanted.setdefault(row["user"], row["role"]) != row["role"]:
                message = gettext("%(name)s is already a member. Change their row, and remove the other.")
                raise ValidationError(message, params={"name": row["user"]})
        return wanted

    def save_as(self, caller: Caller) -> None:
        """A row with another name typed over it ends and a new one begins, so that an id always means one person."""
        self.new_objects, self.changed_objects = [], []
        self.deleted_objects = [member for user, member in self.present.items() if user not in self.wanted]
        for member in self.deleted_objects:
            members.remove(member, caller)
        for user, role in self.wanted.items():
            if user not in self.present:
                self.new_objects.append(members.add(self.instance, user, role, caller))
            elif (member := self.present[user]).role != role:
                members.change_role(member, role, caller)
                self.changed_objects.append((member, ["role"]))


class Members(TabularInline):
    model = Membership
    form = MemberForm
    formset = MemberFormSet
    extra = 0
    hide_title = True
    template_before = "admin/runreel/members_note.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Membership]:
        return super().get_queryset(request).select_related("user", "project")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_manage(request, obj)

    has_add_permission = has_delete_permission = has_change_permission
