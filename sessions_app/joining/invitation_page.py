"""The page that an invitation's link opens. Only a POST uses it up, since mail scanners open links."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from sessions_app import members
from sessions_app.joining import invitations
from sessions_app.models import Invitation

_BY_PASSWORD = "django.contrib.auth.backends.ModelBackend"


class NewAccountForm(UserCreationForm):
    def __init__(self, invitation: Invitation, *args: Any) -> None:
        super().__init__(*args, initial={"username": invitation.proven_email.partition("@")[0]}, label_suffix="")
        self.own_address = invitation.proven_email.lower()

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        if name.lower() == members.RESERVED_NAME or User.objects.filter(username__iexact=name).exists():
            raise self.name_is_taken()
        # Owners add members by name, and would take an address for its holder's.
        if "@" in name and name.lower() != self.own_address:
            raise forms.ValidationError(_("Choose a name without “@”."))
        return name

    def name_is_taken(self) -> forms.ValidationError:
        return forms.ValidationError(_("That name is taken. If the account is yours, log in instead."))


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@sensitive_post_parameters()
def page(request: HttpRequest, key: str) -> HttpResponse:
    try:
        if isinstance(request.user, User):
            return _for_a_user(request, key, request.user)
        return _for_a_stranger(request, key)
    except invitations.Ended:
        return render(request, "joining/invitation_ended.html", status=404)


def _for_a_user(request: HttpRequest, key: str, user: User) -> HttpResponse:
    invitation = invitations.find(key)
    if "log_out" in request.POST:
        auth.logout(request)
        return redirect(request.path)
    would_gain = invitations.would_gain(user, invitation)
    # A form for a new account, from before they logged in, must not accept as someone else.
    if would_gain and request.method == "POST" and "username" not in request.POST:
        return _welcome(request, invitations.accept(key, user))
    return render(request, "joining/invitation.html", {"invitation": invitation, "would_gain": would_gain})


def _for_a_stranger(request: HttpRequest, key: str) -> HttpResponse:
    invitation, form = invitations.find(key), None
    address = invitation.proven_email
    has_account = bool(address) and User.objects.filter(email__iexact=address, is_active=True).exists()
    if settings.RUNREEL_PASSWORD_LOGIN and not has_account:
        form = NewAccountForm(invitation, request.POST if request.method == "POST" else None)
    if form and form.is_valid():
        user = form.save(commit=False)
        try:
            invitations.accept(key, user)
        except IntegrityError:
            form.add_error("username", form.name_is_taken())
        else:
            auth.login(request, user, _BY_PASSWORD)
            return _welcome(request, invitation)
    login_url = reverse("admin:login", query={"next": request.path})
    context = {"invitation": invitation, "form": form, "has_account": has_account, "login_url": login_url}
    return render(request, "joining/invitation.html", context)


def _welcome(request: HttpRequest, invitation: Invitation) -> HttpResponse:
    messages.success(request, _("You have joined the project “%s”.") % invitation.project)
    return redirect(reverse("admin:sessions_app_session_changelist", query={"project": invitation.project.name}))
