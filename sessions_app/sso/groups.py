"""Memberships that follow the provider's groups. What was given by hand is never taken away by them."""

import logging
from collections.abc import Set

from django.contrib.auth.models import User

from sessions_app import audit, members
from sessions_app.audit_words import Action, Source
from sessions_app.models import GroupGrant, Membership, Project, Role
from sessions_app.sso import options

logger = logging.getLogger(__name__)

_BY = Source.SINGLE_SIGN_ON


def apply(user: User, groups: Set[str]) -> None:
    """Within a write transaction, under `members.lock`."""
    projects = _projects_named({rule.project for rule in options.group_rules()})
    rules = [rule for rule in options.group_rules() if rule.group in groups]
    given = {rule.project: rule.role for rule in sorted(rules, key=lambda rule: Role.values.index(rule.role))}
    for member in user.memberships.select_related("project", "grant"):
        was_owner = member.role == Role.OWNER
        _update(member, given.pop(member.project.name, None))
        if was_owner and not members.active_owners().filter(project=member.project).exists():
            # Keeping them would let the last owner outstay their dismissal.
            logger.warning("Project %r has no owner, since %r lost a group.", member.project.name, user.username)
    for name, role in given.items():
        member = members.add(projects[name], user, role, _BY)
        GroupGrant.objects.create(membership=member, made_membership=True, last_role=member.role)


def _projects_named(names: Set[str]) -> dict[str, Project]:
    """All are made at the first sign-in, or a newcomer could make one first and own what its group records."""
    projects = Project.objects.in_bulk(names, field_name="name")
    for name in sorted(names - projects.keys()):
        projects[name], is_new = Project.objects.get_or_create(name=name)
        if is_new:
            audit.record(Action.PROJECT_MADE, _BY, projects[name])
    return projects


def _update(member: Membership, given: Role | None) -> None:
    grant = getattr(member, "grant", None) or GroupGrant(membership=member, made_membership=False)
    if member.role != grant.last_role:
        grant.role_by_hand = member.role
    if given:
        grant.last_role = grant.role_by_hand if grant.role_by_hand in given.and_above else given
        grant.save()
        members.change_role(member, grant.last_role, _BY)
    elif grant.made_membership:
        members.remove(member, _BY)
    elif grant.pk:
        members.change_role(member, grant.role_by_hand, _BY)
        grant.delete()
