from typing import Any, cast

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from unfold.sites import UnfoldAdminSite


class TeamSite(UnfoldAdminSite):
    """The admin is the whole team's home, so any active user may enter. Membership decides what they see there."""

    def __init__(self, name: str = "admin") -> None:
        from sessions_app.login import TeamLoginForm

        super().__init__(name)
        self.login_form = TeamLoginForm

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active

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
