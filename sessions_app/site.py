from django.http import HttpRequest
from unfold.sites import UnfoldAdminSite


class TeamSite(UnfoldAdminSite):
    """The admin is the whole team's home, so any active user may enter. Membership decides what they see there."""

    def __init__(self, name: str = "admin") -> None:
        from sessions_app.login import TeamLoginForm

        super().__init__(name)
        self.login_form = TeamLoginForm

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active
