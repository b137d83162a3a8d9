from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from sessions_app import audit, members, projects
from sessions_app.access import caller_of, visible_projects
from sessions_app.admin.base import MemberAdmin
from sessions_app.admin.deletion import Counts, ExplainsDeletion, contents_of
from sessions_app.admin.editing import LocksWhileSaving
from sessions_app.admin.members import Members, may_manage
from sessions_app.audit_words import Action
from sessions_app.edit_forms import SavesOnlyChanges
from sessions_app.models import Membership, Project, Role, Session


class ProjectForm(SavesOnlyChanges, forms.ModelForm):
    pass


@admin.register(Project)
class ProjectAdmin(LocksWhileSaving, ExplainsDeletion, MemberAdmin):
    form = ProjectForm
    list_display = ("name", "has_owner", "allow_sharing", "retention_days", "redact")
    search_fields = ("name",)
    inlines = [Members]
    actions = None
    fieldsets = (
        (None, {"fields": ("name", "allow_sharing", "only_owners_share", "retention_days")}),
        (_("Redaction on write"), {"fields": ("redact", "redaction_patterns", "redaction_exceptions")}),
    )
    delete_confirmation_template = "admin/runreel/delete_project.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        owners = members.active_owners().filter(project=OuterRef("pk"))
        return visible_projects(caller_of(request)).annotate(is_owned=Exists(owners))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_manage(request, obj)

    has_delete_permission = has_change_permission

    def lock(self, request: HttpRequest, object_id: str | None) -> None:
        members.lock()

    def save_model(self, request: HttpRequest, obj: Project, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not change:
            audit.record(Action.PROJECT_MADE, caller_of(request), obj)
        elif form.changes:
            projects.record_change(obj, form.changes, caller_of(request))

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if not change:
            caller = caller_of(request)
            members.change_role(members.add(form.instance, caller.user, Role.OWNER, caller), Role.OWNER, caller)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        formset.save_as(caller_of(request))

    def what_goes(self, chosen: QuerySet[Project]) -> Counts:
        return contents_of(Session.objects.filter(project__in=chosen)) | {
            gettext("API keys in force"): projects.keys_in_force().filter(project__in=chosen).count(),
            gettext("Members"): Membership.objects.filter(project__in=chosen).count(),
        }

    def delete_model(self, request: HttpRequest, obj: Project) -> None:
        projects.delete(obj, caller_of(request))

    @admin.display(description=_("Has an owner"), boolean=True)
    def has_owner(self, project: Any) -> bool:
        return project.is_owned
