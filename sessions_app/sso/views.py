"""The pages of single sign-on. They import the rest when used, so that it costs nothing where it is not set up."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from csp.decorators import csp_replace
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from runreel.errors import InvalidInput, NotAllowed, RunreelError, Unavailable
from sessions_app import login
from sessions_app.access import caller_of
from sessions_app.api.base import base_url

logger = logging.getLogger(__name__)

View = Callable[[HttpRequest], HttpResponseBase]

_SECONDS_TO_SIGN_IN = 3600


def _if_set_up(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest) -> HttpResponseBase:
        if not settings.RUNREEL_OIDC_ISSUER:
            raise Http404
        return view(request)

    return never_cache(checked)


@_if_set_up
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    # Or the provider would answer at once with the account that was just refused.
    extra = {"prompt": "login"} if "another" in request.GET else {}
    return _begin(request, extra, next=_safe_next(request))


@_if_set_up
@login_required
@require_http_methods(["GET", "POST"])
# Browsers apply this policy to each redirect after a form, and a provider may send them anywhere.
@csp_replace({"form-action": None})
def connect(request: HttpRequest) -> HttpResponse:
    if not login.may_connect(request):
        return redirect("admin:index")
    if request.method == "GET":
        return render(request, "login/connect.html")
    return _begin(request, {"prompt": "login"}, next="", connecting=request.user.pk)


@_if_set_up
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    from sessions_app.sso import accounts, claims, options, provider

    attempt = provider.take_attempt(request)
    if attempt is None or attempt.get("connecting") not in (None, request.user.pk):
        return render(request, "login/failure.html", {"kind": "stale"}, status=400)
    try:
        if error := request.GET.get("error"):
            reason = f"{error}: {request.GET.get('error_description', '')}".rstrip(": ")[:300]
            raise NotAllowed(_("The provider did not sign you in (%s).") % reason)
        person = claims.person_of(provider.finish(request, attempt))
        user, was_connected = accounts.sign_in(person, caller_of(request).user if "connecting" in attempt else None)
    except (NotAllowed, InvalidInput, Unavailable) as failure:
        return _failure(request, failure, attempt)
    if request.user.is_authenticated:
        # Django would keep the cookie, and so renew any copy of it.
        request.session.cycle_key()
    auth.login(request, user, login.BY_PROVIDER)
    login.end_after(request, options.login_seconds())
    if was_connected and user.is_superuser:
        messages.success(request, _("Your account now uses single sign-on."))
    elif was_connected:
        messages.success(request, _("Your account now uses single sign-on. Its password no longer works."))
    return redirect(attempt["next"] or settings.LOGIN_REDIRECT_URL)


def _begin(request: HttpRequest, extra: dict[str, str], **notes: Any) -> HttpResponse:
    from sessions_app.sso import provider

    try:
        response = provider.begin(request, base_url(request) + reverse("sso-callback"), extra, **notes)
    except (InvalidInput, Unavailable) as failure:
        return _failure(request, failure, notes)
    if not request.user.is_authenticated:
        # Anyone can begin, and each beginning is a row.
        request.session.clear_expired()
        login.end_after(request, _SECONDS_TO_SIGN_IN)
    return response


def _safe_next(request: HttpRequest) -> str:
    """Only a path, so it can neither leave this site nor be taken for the name of a route."""
    target = request.GET.get("next", "")
    is_path = target.startswith("/") and target.isprintable() and url_has_allowed_host_and_scheme(target, None)
    return target if is_path and len(target) <= 2000 else ""


def _failure(request: HttpRequest, error: RunreelError, attempt: dict[str, Any]) -> HttpResponse:
    logger.warning("A single sign-on failed: %r", str(error))
    kind, status = {NotAllowed: ("refused", 403), Unavailable: ("down", 503)}.get(type(error), ("broken", 502))
    context = {"kind": kind, "reason": str(error), "next": attempt["next"], "connecting": "connecting" in attempt}
    return render(request, "login/failure.html", context, status=status)
