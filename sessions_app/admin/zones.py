"""The time zone of whoever is looking at the admin."""

from collections.abc import Callable
from datetime import tzinfo

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext

from runreel.errors import InvalidInput
from sessions_app.periods import zone_named

# Set by `site.js`.
_COOKIE = "runreel_zone"


def viewers_zone(request: HttpRequest) -> tzinfo:
    if name := request.GET.get("tz") or request.COOKIES.get(_COOKIE):
        try:
            return zone_named(name)
        except InvalidInput:
            messages.warning(request, gettext("The time zone %s is not known, so the server's is used.") % name[:60])
    return timezone.get_default_timezone()


def in_viewers_zone(request: HttpRequest, view: Callable[[], HttpResponse]) -> HttpResponse:
    """For a page that takes or shows days, which must be the same as the dashboard's."""
    with timezone.override(viewers_zone(request)):
        response = view()
        return response.render() if isinstance(response, TemplateResponse) else response
