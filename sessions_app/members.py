"""Changes to who belongs where, which must leave the installation an admin and each project an owner."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from sessions_app import audit
from sessions_app.audit_words import Action
from sessions_app.models import Membership, Project, Role
from sessions_app.writing import write_transaction

# `runreel serve` gives this name to the superuser that it makes when none is left.
RESERVED_NAME = "admin"


def lock() -> None:
    """Within a write transaction: wait for other such changes, so that two people cannot each count on the other."""
    # Any one row would do. Without the key, rows that refer to this user can still be written.
    User.objects.select_for_update(no_key=True).order_by("pk").first()


def add(project: Project, user: User, role: str, by: audit.Actor) -> Membership:
    """Someone who is a member already keeps the role that they have."""
    with write_transaction():
        member, is_new = Membership.objects.get_or_create(project=project, user=user, defaults={"role": Role(role)})
        if is_new:
            audit.record(Action.MEMBER_ADDED, by, project, user.get_username(), role=role)
    return member


def change_role(member: Membership, role: str, by: audit.Actor) -> None:
    """Like `remove`, it does not ask whether an owner is left. The caller does, under `lock`."""
    if member.role != role:
        with write_transaction():
            audit.record(
                Action.ROLE_CHANGED, by, member.project, member.user.get_username(), was=member.role, role=role
            )
            member.role = Role(role)
            member.save(update_fields=["role"])


def remove(member: Membership, by: audit.Actor) -> None:
    """Their keys for the project are revoked with it."""
    with write_transaction():
        audit.record(Action.MEMBER_REMOVED, by, member.project, member.user.get_username(), was=member.role)
        member.delete()


def may_end_access(raw: bool = False, update_fields: Any = None, origin: Any = None, **kwargs: Any) -> bool:
    """Of a signal from a user or a membership. What belongs to a project that is being deleted goes with it."""
    return not raw and update_fields != {"last_login"} and getattr(origin, "model", type(origin)) is not Project


def active_owners() -> QuerySet[Membership]:
    return Membership.objects.filter(role=Role.OWNER, user__is_active=True)


def needed_as_admins(leaving: QuerySet[User]) -> list[str]:
    """Why these users must stay superusers, if they must."""
    admins = User.objects.filter(is_superuser=True, is_active=True)
    if admins.exclude(pk__in=leaving).exists():
        return []
    reason = _("This would take away the last active superuser (%(user)s). Make someone else a superuser first.")
    return [reason % {"user": admin} for admin in admins]


def needed_as_owners(leaving: QuerySet[User]) -> list[str]:
    """Why these users must stay active, if they must."""
    staying = active_owners().exclude(user__in=leaving)
    last = active_owners().filter(user__in=leaving).exclude(project__in=staying.values("project"))
    return [last_owner_refusal(owner.user, owner.project) for owner in last.select_related("user", "project")]


def last_owner_refusal(user: User, project: Project) -> str:
    reason = _("This would take away the last active owner of project “%(project)s” (%(user)s). Name another first.")
    return reason % {"user": user, "project": project}
