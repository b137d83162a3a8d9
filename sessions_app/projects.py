"""Projects and their API keys."""

from collections.abc import Iterable
from copy import copy
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from runreel.errors import InvalidInput
from sessions_app import audit, members, sessions
from sessions_app.audit_words import Action, Source
from sessions_app.models import ApiKey, Project, Role
from sessions_app.repeated_query import RepeatedQuery
from sessions_app.writing import write_transaction

# Lets redaction, ours and other people's, recognise a leaked key.
KEY_MARK = "rr_"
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


def delete(project: Project) -> None:
    """A session at a time, so that other projects can record meanwhile."""
    # Or its agents would go on making sessions.
    with write_transaction():
        project.api_keys.update(revoked=True)
    while batch := list(project.sessions.defer("streams")[:100]):
        for session in batch:
            sessions.delete(session)
    with write_transaction():
        project.delete()


def issue_key(key: ApiKey) -> str:
    """Save a new key, and return the only copy of its secret."""
    secret = ApiKey.objects.assign_key(key)
    key.save()
    return KEY_MARK + secret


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
    return RepeatedQuery(_KEYS_OF_MEMBERS.filter(prefix=prefix)[:1])


def keys_in_force() -> QuerySet[ApiKey]:
    unexpired = Q(expiry_date=None) | Q(expiry_date__gte=timezone.now())
    return ApiKey.objects.filter(unexpired, pk__in=_KEYS_OF_MEMBERS.values("pk"))


def revoke_keys_of_leavers(raw: bool = False, update_fields: Any = None, **kwargs: Any) -> None:
    """Runs after a change to a user or a membership, so that a key ends with its owner's access.

    It runs before one too, so that no key comes back to someone who left by an `update()`, which sends no signal.
    """
    if not raw and update_fields != {"last_login"}:
        ApiKey.objects.filter(revoked=False).exclude(pk__in=_KEYS_OF_MEMBERS.values("pk")).update(revoked=True)
