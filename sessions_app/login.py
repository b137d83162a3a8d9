from django.contrib.auth.forms import AuthenticationForm as PlainLoginForm
from django.contrib.auth.models import User
from unfold.forms import AuthenticationForm


class TeamLoginForm(AuthenticationForm):
    error_messages = PlainLoginForm.error_messages

    def confirm_login_allowed(self, user: User) -> None:
        """Unlike the admin's own form, ask for no staff flag."""
        PlainLoginForm.confirm_login_allowed(self, user)
