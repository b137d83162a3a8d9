"""Projects and their API keys."""

from collections.abc import Iterable
from copy import copy
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from runreel.errors import InvalidInput
from runreel.schema.values import Record
from sessions_app import audit, members, sessions
from sessions_app.audit_words import Action, Source
from sessions_app.joining import invitations
from sessions_app.models import KEY_MARK, ApiKey, Membership, Project, Role
from sessions_app.repeated_query import RepeatedQuery
from sessions_app.writing import write_transaction

_USER_FIELDS = ("user__username", "user__is_superuser", "user__is_active")
_KEYS_OF_MEMBERS = (
    ApiKey.objects.filter(revoked=False, user__is_active=True)
    .filter(Q(user__is_superuser=True) | Q(user__memberships__project=F("project")))
    .select_related("user", "project")
    .only("name", "prefix", "hashed_key", "revoked", "expiry_date", "scopes", "project", *_USER_FIELDS)
    .order_by()
)


def join_or_create(name: str, user: User) -> Project:
    """For the command line, which is trusted. Whoever makes a project owns it."""
    if not 0 < len(name.strip()) <= 100:
        raise InvalidInput("A project's name must have 1 to 100 characters.")
    with write_transaction():
        project, is_new = Project.objects.get_or_create(name=name.strip())
        if is_new:
            audit.record(Action.PROJECT_MADE, Source.COMMAND, project)
        members.add(project, user, Role.OWNER if is_new else Role.MEMBER, Source.COMMAND)
    return project


def record_change(project: Project, changes: Record, by: audit.Actor) -> None:
    # A pattern may spell out the secret that it masks.
    told: Record = {name: True if name.startswith("redaction_") else value for name, value in changes.items()}
    audit.record(Action.PROJECT_CHANGED, by, project, **told)


def delete(project: Project, by: audit.Actor = Source.COMMAND) -> None:
    """A session at a time, so that other projects can record meanwhile."""
    # Or its agents would go on making sessions.
    revoke_keys(project.api_keys.all(), by)
    invitations.withdraw(project.invitations.all(), by)
    while batch := list(project.sessions.defer("streams")[:100]):
        for session in batch:
            sessions.delete(session, by)
    with write_transaction():
        audit.record(Action.PROJECT_DELETED, by, project)
        project.delete()


def issue_key(key: ApiKey, by: audit.Actor = Source.COMMAND) -> str:
    """Save a new key, and return the only copy of its secret."""
    secret = ApiKey.objects.assign_key(key)
    with write_transaction():
        key.save()
        _record(Action.KEY_MADE, by, key, scopes=key.scopes, expires=key.expiry_date)
    return KEY_MARK + secret


def revoke_keys(keys: QuerySet[ApiKey], by: audit.Actor) -> int:
    """How many had not been revoked before."""
    count = 0
    for key in list(keys.filter(revoked=False).select_related("user", "project")):
        with write_transaction():
            if ApiKey.objects.filter(pk=key.pk, revoked=False).update(revoked=True):
                _record(Action.KEY_REVOKED, by, key)
                count += 1
    return count


def _record(action: Action, by: audit.Actor, key: ApiKey, **details: Any) -> None:
    audit.record(action, by, key.project, f"{KEY_MARK}{key.prefix}…", name=key.name, user=key.user.username, **details)


def create_key(name: str, user: User, project: Project, scopes: Iterable[str]) -> str:
    if not 0 < len(name) <= 50:
        raise InvalidInput("A key's name must have 1 to 50 characters.")
    return issue_key(ApiKey(name=name, user=user, project=project, scopes=list(scopes)))


def find_key(text: str) -> ApiKey | None:
    """The key that `text` is, if it is in force and its owner is still in its project."""
    secret = text.removeprefix(KEY_MARK)
    if not (secret.isascii() and secret.isprintable()):
        return None
    for key in map(copy, _key_with_prefix(secret.partition(".")[0][:100]).shared_results()):
        if not key.has_expired and key.is_valid(secret):
            key.user, key.project = copy(key.user), copy(key.project)
            return key
    return None


@lru_cache(maxsize=1024)
def _key_with_prefix(prefix: str) -> RepeatedQuery[ApiKey]:
    role = Membership.objects.filter(user=OuterRef("user"), project=OuterRef("project")).values("role")
    return RepeatedQuery(_KEYS_OF_MEMBERS.filter(prefix=prefix).annotate(user_role=Subquery(role))[:1])  # type: ignore[no-redef]


def keys_in_force() -> QuerySet[ApiKey]:
    unexpired = Q(expiry_date=None) | Q(expiry_date__gte=timezone.now())
    return ApiKey.objects.filter(unexpired, pk__in=_KEYS_OF_MEMBERS.values("pk"))


def revoke_keys_of_leavers(**signal: Any) -> None:
    """Runs after a change to a user or a membership, so that a key ends with its owner's access.

    It runs before one too, so that no key comes back to someone who left by an `update()`, which sends no signal.
    """
    if members.may_end_access(**signal):
        revoke_keys(ApiKey.objects.exclude(pk__in=_KEYS_OF_MEMBERS.values("pk")), Source.LOSS_OF_ACCESS)
