"""Changes to accounts, as the audit log tells them."""

from typing import Any

from django.contrib.auth.models import User

from runreel.schema.values import Record
from sessions_app import audit, members, projects
from sessions_app.audit_words import Action, Source
from sessions_app.writing import write_transaction


def record_change(user: User, former_name: str, changes: Record, by: audit.Actor) -> None:
    """Owners are told too of what changes who is in their projects, or by which name."""
    audit.record(Action.USER_CHANGED, by, None, former_name, **changes)
    if for_owners := {name: changes[name] for name in ("username", "is_active") if name in changes}:
        for member in user.memberships.select_related("project"):
            audit.record(Action.USER_CHANGED, by, member.project, former_name, **for_owners)


def delete(user: User, by: audit.Actor) -> None:
    with write_transaction():
        projects.revoke_keys(user.api_keys.all(), by)
        for member in user.memberships.select_related("project"):
            members.remove(member, by)
        audit.record(Action.USER_DELETED, by, None, user.get_username())
        # First, so that what ends with their access is ended, and logged, while it is still there.
        user.is_active = False
        user.save(update_fields=["is_active"])
        user.delete()


def record_new_superuser(instance: User, created: bool, raw: bool = False, **kwargs: Any) -> None:
    """Only a command makes an account that is a superuser from the start, and Django's own call nothing of ours."""
    if created and instance.is_superuser and not raw:
        audit.record(Action.USER_MADE, Source.COMMAND, None, instance.get_username(), is_superuser=True)
