from datetime import datetime
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from unfold.admin import ModelAdmin


def admin_page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return TemplateResponse(request, f"admin/runreel/{template}.html", admin.site.each_context(request) | context)


def digest_of_form(request: HttpRequest) -> str:
    """Each drawing of a form has another CSRF token, so only a form that is sent again has the same digest."""
    if "csrfmiddlewaretoken" not in request.POST:
        return ""
    return salted_hmac("admin form", request.POST.urlencode(), algorithm="sha256").hexdigest()[:40]


def time_with_zone(time: datetime) -> str:
    return f"{timezone.localtime(time):%Y-%m-%d %H:%M %Z}"


class MemberAdmin(ModelAdmin):
    """Open to every user, with a queryset that limits it to their projects. Django's model permissions play no part."""

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        try:
            return super().get_changelist_instance(request)
        except OverflowError as error:
            # A date at the end of the calendar, which Django would answer with a 500.
            raise IncorrectLookupParameters(error) from error

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_active

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
