from django.contrib.auth.forms import AuthenticationForm as PlainLoginForm
from django.contrib.auth.models import User
from unfold.forms import AdminOwnPasswordChangeForm, AdminPasswordChangeForm, AuthenticationForm


class TeamLoginForm(AuthenticationForm):
    error_messages = PlainLoginForm.error_messages

    def confirm_login_allowed(self, user: User) -> None:
        """Unlike the admin's own form, ask for no staff flag."""
        PlainLoginForm.confirm_login_allowed(self, user)


class _SavesOnlyPassword:
    def save(self, commit: bool = True) -> User:
        """Hashing is slow, and a save of the whole row would undo a demotion that came meanwhile."""
        user: User = super().save(commit=False)  # type: ignore[misc]
        if commit:
            user.save(update_fields=["password"])
        return user


class SetPasswordForm(_SavesOnlyPassword, AdminPasswordChangeForm):
    pass


class OwnPasswordForm(_SavesOnlyPassword, AdminOwnPasswordChangeForm):
    pass
