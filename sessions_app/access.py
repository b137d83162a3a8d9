"""Who may see what. Every signed-in route finds its session and project here."""

import uuid
from dataclasses import dataclass
from typing import cast

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest

from runreel.errors import InvalidInput, NotAllowed
from sessions_app.models import ApiKey, Membership, Project, Role, Session


@dataclass(frozen=True)
class Caller:
    user: User
    key: ApiKey | None = None


def caller_of(request: HttpRequest) -> Caller:
    """For a page that requires a login."""
    return Caller(cast(User, request.user))


def visible_projects(caller: Caller) -> QuerySet[Project]:
    if caller.key:
        return Project.objects.filter(pk=caller.key.project_id)
    if caller.user.is_superuser:
        return Project.objects.all()
    return Project.objects.filter(pk__in=Membership.objects.filter(user=caller.user).values("project"))


def owned_projects(caller: Caller) -> QuerySet[Project]:
    owned = Membership.objects.filter(user=caller.user, role=Role.OWNER).values("project")
    return visible_projects(caller) if caller.user.is_superuser else visible_projects(caller).filter(pk__in=owned)


def visible_sessions(caller: Caller) -> QuerySet[Session]:
    if caller.key:
        return Session.objects.filter(project=caller.key.project_id)
    if caller.user.is_superuser:
        return Session.objects.all()
    return Session.objects.filter(project__in=visible_projects(caller))


def as_uuid(text: str) -> uuid.UUID | None:
    """The UUID that `text` spells with hyphens, if it does."""
    try:
        parsed = uuid.UUID(text)
    except ValueError:
        return None
    return parsed if str(parsed) == text.lower() else None


def named(sessions: QuerySet[Session], name: str) -> Session | None:
    """The session with this id or, failing that, the newest with this external id; or else one that had it."""
    session_id = as_uuid(name)
    found = sessions.filter(Q(external_id=name) | Q(pk=session_id) if session_id else Q(external_id=name))
    found = found or sessions.filter(former_names__name=str(session_id or name))
    return max(found, key=lambda session: (session.pk == session_id, session.created_at), default=None)


def access_session(caller: Caller, name: str) -> Session:
    if session := named(visible_sessions(caller).select_related("project"), name):
        return session
    raise Http404("There is no such session, or you may not see it.")


def access_project(caller: Caller, name: str | None) -> Project:
    """The project that a caller writes to."""
    if caller.key and name in (None, caller.key.project.name):
        return caller.key.project
    projects = visible_projects(caller)
    found = list((projects.filter(name=name) if name else projects)[:2])
    if len(found) == 1:
        return found[0]
    if name:
        raise Http404("There is no such project, or you are not a member of it.")
    raise InvalidInput("Name one of your projects with `?project=NAME`, or send an API key.")


def owns_project(user: User, project_id: int) -> bool:
    return user.is_superuser or Membership.objects.filter(user=user, project=project_id, role=Role.OWNER).exists()


def owned_sessions(user: User) -> QuerySet[Session]:
    """What a user may delete and scrub: all of a project that they own, and what they recorded while still a member."""
    sessions = visible_sessions(Caller(user))
    owned = Membership.objects.filter(user=user, role=Role.OWNER).values("project")
    return sessions if user.is_superuser else sessions.filter(Q(creator=user) | Q(project__in=owned))


def owns_session(user: User, session: Session) -> bool:
    return owned_sessions(user).filter(pk=session.pk).exists()


def require_owner(caller: Caller, session: Session) -> None:
    if not owns_session(caller.user, session):
        raise NotAllowed("Only the session's creator or an owner of its project may do this.")
