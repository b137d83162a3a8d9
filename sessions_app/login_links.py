"""A link that logs someone in once, made on the server's command line. It needs no password and no provider."""

from django.contrib import auth
from django.contrib.auth.models import User
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from sessions_app import audit, login
from sessions_app.audit_words import Action, Source
from sessions_app.writing import write_transaction

VALID_MINUTES = 15
_LOGIN_SECONDS = 3600
_SALT = "runreel.login-link"


def path_for(user: User) -> str:
    with write_transaction():
        audit.record(Action.LOGIN_LINK_MADE, Source.COMMAND, None, user.username)
    return reverse("login-link", query={"key": signing.dumps([user.pk, _stamp(user)], salt=_SALT)})


@never_cache
@require_http_methods(["GET", "POST"])
def page(request: HttpRequest) -> HttpResponse:
    """It asks first, since chat and mail programs open the links that they are sent."""
    user = _user_of(request.GET.get("key", ""))
    if user and request.method == "GET":
        return render(request, "login/link.html", {"account": user})
    if not (user and _use_up(user)):
        return render(request, "login/link.html", status=404)
    auth.login(request, user, login.BY_LINK)
    login.end_after(request, _LOGIN_SECONDS)
    return redirect("admin:index")


def _stamp(user: User) -> str:
    """Any login changes it, and so ends the links made before."""
    return str(user.last_login or user.date_joined)


def _user_of(key: str) -> User | None:
    try:
        user_id, stamp = signing.loads(key, salt=_SALT, max_age=VALID_MINUTES * 60)
    except signing.BadSignature:
        return None
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user if user and _stamp(user) == stamp else None


def _use_up(user: User) -> bool:
    """Of two requests at once, one wins."""
    with write_transaction():
        return bool(User.objects.filter(pk=user.pk, last_login=user.last_login).update(last_login=timezone.now()))
