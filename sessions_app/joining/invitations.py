"""Invitations: a link that makes whoever accepts it a member, once."""

import hashlib
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string
from django.utils.translation import gettext as _

from runreel.errors import Conflict, LimitExceeded, NotAllowed, Unavailable
from runreel.schema.values import one_line
from sessions_app import audit, mail, members
from sessions_app.access import Caller, owns_project
from sessions_app.audit_words import Action, Source
from sessions_app.models import AuditEntry, Invitation, InvitationState, Membership, Role
from sessions_app.writing import write_transaction

# Lets redaction recognise one, in our logs and in recorded text.
KEY_MARK = "rri_"
# Any user can make a project, and so have mail sent to any address.
MOST_AN_HOUR = 100


class Ended(Exception):
    """The invitation cannot be accepted, or no longer."""


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def _maker_is_in_charge() -> Q:
    owns = Membership.objects.filter(user=OuterRef("made_by"), project=OuterRef("project"), role=Role.OWNER)
    return Q(made_by__is_active=True) & (Q(made_by__is_superuser=True) | Q(Exists(owns)))


def _open() -> QuerySet[Invitation]:
    return Invitation.objects.filter(state=InvitationState.OPEN, expires_at__gt=timezone.now())


def in_force() -> QuerySet[Invitation]:
    return _open().filter(_maker_is_in_charge())


def find(key: str) -> Invitation:
    if invitation := in_force().filter(digest=_digest(key)).select_related("project", "made_by").first():
        return invitation
    raise Ended


def _record(action: Action, by: audit.Actor, invitation: Invitation, **details: Any) -> None:
    audit.record(
        action, by, invitation.project, invitation.email, invitation=invitation.pk, role=invitation.role, **details
    )


def make(invitation: Invitation, caller: Caller) -> str | None:
    """Save it, and mail it if that can be done. Returns the link's path if it was not mailed: its only copy."""
    key = KEY_MARK + get_random_string(32)
    invitation.made_by, invitation.digest = caller.user, _digest(key)
    invitation.is_mailed = bool(invitation.email) and mail.is_set_up()
    with write_transaction():
        members.lock()
        _check(invitation, caller.user)
        invitation.save()
        _record(Action.INVITATION_MADE, caller, invitation, expires=invitation.expires_at)
    path = reverse("invitation", args=[key])
    return None if invitation.is_mailed and _mail(invitation, path) else path


def _check(invitation: Invitation, maker: User) -> None:
    if not owns_project(maker, invitation.project_id):
        raise NotAllowed(_("Only an owner of the project may invite people to it."))
    if invitation.form_digest and maker.invitations.filter(form_digest=invitation.form_digest).exists():
        raise Conflict(
            _("That invitation was already made, and its link cannot be shown again. If it is lost, withdraw it.")
        )
    # Counted in the log, since invitations go with their project.
    lately = AuditEntry.objects.filter(at__gt=timezone.now() - timedelta(hours=1), actor=maker.get_username())
    if not maker.is_superuser and lately.filter(action=Action.INVITATION_MADE).count() >= MOST_AN_HOUR:
        raise LimitExceeded(_("You may make %d invitations an hour. Try again later.") % MOST_AN_HOUR)


def _mail(invitation: Invitation, path: str) -> bool:
    try:
        project = one_line(invitation.project.name, 100)
        mail.send(invitation.email, "invitation", path, invitation=invitation, project=project)
    except Unavailable:
        # Its maker is about to see the link, so holding it no longer proves the address.
        invitation.is_mailed = False
        with write_transaction():
            Invitation.objects.filter(pk=invitation.pk).update(is_mailed=False)
    return invitation.is_mailed


def would_gain(user: User, invitation: Invitation) -> bool:
    return not user.memberships.filter(project=invitation.project, role__in=Role(invitation.role).and_above).exists()


def accept(key: str, user: User) -> Invitation:
    """An unsaved `user` is made, or not, with it. It stays open if they have that role already. Raises Ended."""
    with write_transaction():
        members.lock()
        invitation, caller = find(key), Caller(user)
        if user.pk is None:
            # Single sign-on and password reset trust an account's address.
            user.email = invitation.proven_email
            user.save()
            audit.record(Action.USER_MADE, caller, None, user.get_username(), invitation=invitation.pk)
        if would_gain(user, invitation):
            if not _end(invitation, InvitationState.ACCEPTED):
                raise Ended
            _record(Action.INVITATION_ACCEPTED, caller, invitation, invited_by=invitation.made_by.get_username())
            member = members.add(invitation.project, user, invitation.role, caller)
            members.change_role(member, invitation.role, caller)
    return invitation


def _end(invitation: Invitation, state: InvitationState) -> bool:
    """False if another request ended it first."""
    return bool(Invitation.objects.filter(pk=invitation.pk, state=InvitationState.OPEN).update(state=state))


def withdraw(invitations: QuerySet[Invitation], by: audit.Actor) -> int:
    """How many were still open."""
    count = 0
    for invitation in list(_open().filter(pk__in=invitations.values("pk")).select_related("project")):
        with write_transaction():
            if _end(invitation, InvitationState.WITHDRAWN):
                _record(Action.INVITATION_WITHDRAWN, by, invitation)
                count += 1
    return count


def withdraw_those_of_former_owners(**signal: Any) -> None:
    """Runs around each change to a user or a membership, as `revoke_keys_of_leavers` does, so that none comes back."""
    if members.may_end_access(**signal):
        withdraw(_open().exclude(pk__in=in_force().values("pk")), Source.LOSS_OF_ACCESS)
