"""A new password by mail. Nothing in the answer, not even how long it takes, says who has an account."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from axes.utils import reset as end_lockout
from django.contrib import messages
from django.contrib.auth import views
from django.contrib.auth.forms import PasswordResetForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import translation
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from runreel.errors import Unavailable
from sessions_app import audit, mail
from sessions_app.access import Caller
from sessions_app.audit_words import Action
from sessions_app.login import offers_reset
from sessions_app.writing import write_transaction

logger = logging.getLogger(__name__)

MOST_MAILS, _PERIOD_SECONDS = 3, 15 * 60

outbox = ThreadPoolExecutor(1, "mail")


@never_cache
def ask(request: HttpRequest) -> HttpResponse:
    if not offers_reset():
        raise Http404
    form = PasswordResetForm(request.POST if request.method == "POST" else None, label_suffix="")
    if not form.is_valid():
        return render(request, "joining/reset_ask.html", {"form": form, "is_sent": "sent" in request.GET})
    outbox.submit(_mail_each, list(form.get_users(form.cleaned_data["email"])), translation.get_language())
    return redirect(reverse("password-reset", query={"sent": ""}))


def _mail_each(users: list[Any], language: str | None) -> None:
    for user in filter(_may_be_mailed, users):
        parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
        # `send` has logged why.
        with translation.override(language), suppress(Unavailable):
            mail.send(user.email, "password_reset", reverse("password-reset-link", args=parts), name=user.username)


def _may_be_mailed(user: User) -> bool:
    """Anyone can ask, so this keeps a mailbox from being flooded."""
    counter = f"runreel-resets:{user.pk}"
    try:
        return cache.add(counter, 1, _PERIOD_SECONDS) or cache.incr(counter) <= MOST_MAILS
    except Exception as error:
        logger.warning("The limit on password resets is not being enforced: %s", error)
        return True


class NewPassword(views.PasswordResetConfirmView):
    """Django's link holds a signature of the old password, so it works until that changes, and a GET spends nothing."""

    template_name = "joining/reset_choose.html"

    def get_user(self, uidb64: str) -> Any:
        if not offers_reset():
            raise Http404
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"label_suffix": ""}

    def form_valid(self, form: SetPasswordForm) -> HttpResponse:
        unchanged = User.objects.filter(pk=form.user.pk, password=form.user.password)
        user: Any = form.save(commit=False)
        with write_transaction():
            # Only the password, and only once: hashing is slow, and much can happen meanwhile.
            if not unchanged.update(password=user.password):
                return render(self.request, self.template_name, {"validlink": False})
            audit.record(Action.PASSWORD_SET, Caller(user), None, user.username, by_mail=True)
            end_lockout(username=user.username)
        messages.success(self.request, _("Your password is set. Log in as “%s”.") % user.username)
        return redirect("admin:login")
