from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import TabularInline

from sessions_app.access import caller_of, owns_project, visible_projects
from sessions_app.admin.base import MemberAdmin
from sessions_app.models import Membership, Project


def _may_manage(request: HttpRequest, project: Project | None) -> bool:
    return project is None or owns_project(caller_of(request).user, project.pk)


class Members(TabularInline):
    model = Membership
    extra = 0

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return _may_manage(request, obj)

    has_add_permission = has_delete_permission = has_change_permission


@admin.register(Project)
class ProjectAdmin(MemberAdmin):
    list_display = ("name", "allow_sharing", "retention_days", "redact")
    search_fields = ("name",)
    inlines = [Members]
    actions = None
    fieldsets = (
        (None, {"fields": ("name", "allow_sharing", "retention_days")}),
        ("Redaction on write", {"fields": ("redact", "redaction_patterns", "redaction_exceptions")}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        return visible_projects(caller_of(request))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return _may_manage(request, obj)

    has_delete_permission = has_change_permission

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if not change:
            Membership.objects.update_or_create(
                project=form.instance, user=caller_of(request).user, defaults={"is_owner": True}
            )
