"""The ways to log in, and how long a login lasts."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.forms import AuthenticationForm as PlainLoginForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from unfold.forms import AdminOwnPasswordChangeForm, AdminPasswordChangeForm, AuthenticationForm

from sessions_app import mail

# Logins store these names, so the classes must stay here.
BY_PROVIDER = "sessions_app.login.ProviderBackend"
BY_LINK = "sessions_app.login.LinkBackend"


class ProviderBackend(ModelBackend):
    def authenticate(self, *args: Any, **kwargs: Any) -> None:
        """It takes no password. It only finds the user of a login that a view has made."""


class LinkBackend(ProviderBackend):
    pass


def end_after(request: HttpRequest, seconds: int) -> None:
    """A fixed time, which no activity puts off. Sockets read the login again each second, so they end with it."""
    request.session.set_expiry(timedelta(seconds=seconds))


def forget_end(request: HttpRequest, **kwargs: Any) -> None:
    """A new login would inherit the end of an earlier one, or of an attempt at single sign-on."""
    request.session.set_expiry(None)


def may_connect(request: HttpRequest) -> bool:
    """A login by the provider cannot hand its account on to another identity."""
    return bool(settings.RUNREEL_OIDC_ISSUER) and request.session.get(BACKEND_SESSION_KEY) not in (None, BY_PROVIDER)


def offers_reset() -> bool:
    return settings.RUNREEL_PASSWORD_LOGIN and mail.is_set_up()


def page_context(request: HttpRequest) -> dict[str, Any]:
    query = {"next": request.GET["next"]} if "next" in request.GET else None
    # The provider answers to the public address, which must therefore get the attempt's cookie.
    sso_url = settings.RUNREEL_PUBLIC_URL + reverse("sso-start", query=query) if settings.RUNREEL_OIDC_ISSUER else ""
    return {"password_login": settings.RUNREEL_PASSWORD_LOGIN, "sso_url": sso_url, "offers_reset": offers_reset()}


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """For a form that fails the CSRF check, as every open one does after a login. Django has logged the reason."""
    page = request.headers.get("Referer")
    if not url_has_allowed_host_and_scheme(page, request.get_host()):
        page = request.get_full_path()
    return render(request, "stale_form.html", {"page": page}, status=403)


class TeamLoginForm(AuthenticationForm):
    error_messages = PlainLoginForm.error_messages

    def clean(self) -> dict[str, Any]:
        if not settings.RUNREEL_PASSWORD_LOGIN:
            raise ValidationError(_("Passwords are switched off on this server. Use single sign-on."))
        return super().clean()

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
