"""What an entry of the audit log can say. The values are stored, so they never change."""

from typing import Any

from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from sessions_app.models import Role
from sessions_app.sharing_words import change_in_words


class Action(models.TextChoices):
    MEMBER_ADDED = "member.added", _("Member added")
    ROLE_CHANGED = "member.role_changed", _("Role changed")
    MEMBER_REMOVED = "member.removed", _("Member removed")
    INVITATION_MADE = "invitation.made", _("Invitation made")
    INVITATION_ACCEPTED = "invitation.accepted", _("Invitation accepted")
    INVITATION_WITHDRAWN = "invitation.withdrawn", _("Invitation withdrawn")
    KEY_MADE = "key.made", _("API key made")
    KEY_REVOKED = "key.revoked", _("API key revoked")
    SHARING_CHANGED = "sharing.changed", _("Sharing changed")
    SESSION_SCRUBBED = "session.scrubbed", _("Session scrubbed")
    SESSION_DELETED = "session.deleted", _("Session deleted")
    SESSION_MERGED = "session.merged", _("Session merged into another")
    COMMENT_DELETED = "comment.deleted", _("Comment deleted")
    ALERT_MADE = "alert.made", _("Alert made")
    ALERT_CHANGED = "alert.changed", _("Alert changed")
    ALERT_PAUSED = "alert.paused", _("Alert paused")
    ALERT_RESUMED = "alert.resumed", _("Alert resumed")
    ALERT_DELETED = "alert.deleted", _("Alert deleted")
    PROJECT_MADE = "project.made", _("Project made")
    PROJECT_CHANGED = "project.changed", _("Project settings changed")
    PROJECT_DELETED = "project.deleted", _("Project deleted")
    USER_MADE = "user.made", _("Account made")
    USER_CHANGED = "user.changed", _("Account changed")
    USER_CONNECTED = "user.connected", _("Single sign-on connected")
    LOGIN_LINK_MADE = "user.login_link_made", _("Login link made")
    PASSWORD_SET = "user.password_set", _("Password set")
    USER_DELETED = "user.deleted", _("Account deleted")


class Source(models.TextChoices):
    """What acts when no signed-in person does."""

    COMMAND = "command", _("Command line")
    RETENTION = "retention", _("Retention")
    SINGLE_SIGN_ON = "single_sign_on", _("Single sign-on")
    MERGE = "merge", _("Merging of sessions")
    PROJECT_SETTINGS = "project_settings", _("Project settings")
    LOSS_OF_ACCESS = "loss_of_access", _("Loss of access")
    RECEIVER = "receiver", _("An alert's receiver")


_SCOPES = {"write": _("write"), "read": _("read"), "share": _("share")}
_DETAILS = {
    "role": _("Role"),
    "was": _("Former role"),
    "user": _("User"),
    "name": _("Name"),
    "scopes": _("Scopes"),
    "expires": _("Expires"),
    "link": _("Link"),
    "change": _("Change"),
    "events": _("Events"),
    "recorded_by": _("Recorded by"),
    "into": _("Into"),
    "author": _("Author"),
    "alert": _("Alert"),
    "channel": _("Send by"),
    "to": _("Goes to"),
    "threshold": _("Threshold"),
    "invitation": _("Invitation"),
    "invited_by": _("Invited by"),
    "username": _("User name"),
    "email": _("E-mail address"),
    "by_mail": _("By mail"),
    "is_active": _("Active"),
    "is_superuser": _("Superuser"),
    "allow_sharing": _("Sharing allowed"),
    "only_owners_share": _("Only owners share"),
    "retention_days": _("Days kept"),
    "redact": _("Secrets masked"),
    "redaction_patterns": _("Patterns to mask changed"),
    "redaction_exceptions": _("Patterns never to mask changed"),
}


def scope_in_words(scope: str) -> Any:
    return _SCOPES.get(scope, scope)


def detail_in_words(name: str, value: Any) -> tuple[str, str]:
    if name in ("role", "was"):
        value = Role(value).label
    elif name == "change":
        value = change_in_words(value)
    elif (name, value) == ("link", "main"):
        value = gettext("Main link")
    elif name == "scopes":
        value = ", ".join(str(scope_in_words(scope)) for scope in value)
    elif isinstance(value, bool):
        value = gettext("Yes") if value else gettext("No")
    elif isinstance(value, list):
        value = ", ".join(value)
    return str(_DETAILS.get(name, name)), "–" if value in (None, "") else str(value)
