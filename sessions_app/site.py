from typing import TYPE_CHECKING, Any, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from unfold.sites import UnfoldAdminSite

if TYPE_CHECKING:
    from django.contrib.auth.models import User


class TeamSite(UnfoldAdminSite):
    """The admin is the whole team's home, so any active user may enter. Membership decides what they see there."""

    login_template = "login/page.html"

    def __init__(self, name: str = "admin") -> None:
        from sessions_app.login import TeamLoginForm

        super().__init__(name)
        self.login_form = TeamLoginForm

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        from sessions_app.login import page_context

        return super().login(request, page_context(request) | (extra_context or {}))

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        from sessions_app.login import may_connect

        context = super().each_context(request)
        if may_connect(request):
            # These replace the theme's own link.
            has_password = settings.RUNREEL_PASSWORD_LOGIN and cast("User", request.user).has_usable_password()
            links = {"admin:password_change": _("Change password")} if has_password else {}
            links["sso-connect"] = _("Connect single sign-on")
            context["account_links"] = [{"title": title, "link": reverse(route)} for route, title in links.items()]
        return context

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """The theme's own does not let its form be replaced."""
        from django.contrib.auth.views import PasswordChangeView

        from sessions_app.login import OwnPasswordForm

        view = PasswordChangeView.as_view(
            form_class=OwnPasswordForm,
            success_url=reverse("admin:password_change_done"),
            extra_context=self.each_context(request) | (extra_context or {}),
        )
        return cast(HttpResponse, view(request))
