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

    def has_scope(self, scope: str) -> bool:
        return self.key is None or scope in self.key.scopes


def caller_of(request: HttpRequest) -> Caller:
    """For a page that requires a login."""
    return Caller(cast(User, request.user))


def _projects_as(role: Role, caller: Caller) -> QuerySet[Project]:
    """Where the caller has this role or a higher one. A key has its user's, in its one project."""
    projects = Project.objects.filter(pk=caller.key.project_id) if caller.key else Project.objects.all()
    if caller.user.is_superuser:
        return projects
    memberships = Membership.objects.filter(user=caller.user, role__in=role.and_above)
    return projects.filter(pk__in=memberships.values("project"))


def visible_projects(caller: Caller, name: str | None = None) -> QuerySet[Project]:
    """With a name, only that one."""
    projects = _projects_as(Role.VIEWER, caller)
    return projects.filter(name=name) if name else projects


def writable_projects(caller: Caller) -> QuerySet[Project]:
    return _projects_as(Role.MEMBER, caller)


def owned_projects(caller: Caller) -> QuerySet[Project]:
    return _projects_as(Role.OWNER, caller)


def shareable_projects(caller: Caller) -> QuerySet[Project]:
    """Where the caller may make and change links, and see their keys: to have a link is to be able to pass it on."""
    return writable_projects(caller).filter(Q(only_owners_share=False) | Q(pk__in=owned_projects(caller)))


def may_write(caller: Caller, project_id: int) -> bool:
    if caller.key and caller.key.project_id == project_id:
        # Recording asks no more of the database than for the key.
        return caller.user.is_superuser or caller.key.user_role in Role.MEMBER.and_above
    return writable_projects(caller).filter(pk=project_id).exists()


def may_share(caller: Caller, project_id: int) -> bool:
    return shareable_projects(caller).filter(pk=project_id).exists()


def require_writer(caller: Caller, project_id: int) -> None:
    if not may_write(caller, project_id):
        raise NotAllowed("A viewer may only read and comment. Ask an owner of the project for another role.")


def require_sharer(caller: Caller, project_id: int) -> None:
    if not may_share(caller, project_id):
        require_writer(caller, project_id)
        raise NotAllowed("Only owners may share this project's sessions.")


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


def access_session_to_write(caller: Caller, name: str) -> Session:
    session = access_session(caller, name)
    require_writer(caller, session.project_id)
    return session


def access_session_to_share(caller: Caller, name: str) -> Session:
    session = access_session(caller, name)
    require_sharer(caller, session.project_id)
    return session


def access_project(caller: Caller, name: str | None) -> Project:
    """The project that a caller writes to."""
    project = _project_meant(caller, name)
    require_writer(caller, project.pk)
    return project


def _project_meant(caller: Caller, name: str | None) -> Project:
    if caller.key and name in (None, caller.key.project.name):
        return caller.key.project
    projects = visible_projects(caller)
    found = list(projects.filter(name=name) if name else writable_projects(caller)[:2] or projects[:2])
    if len(found) == 1:
        return found[0]
    if name:
        raise Http404("There is no such project, or you are not a member of it.")
    raise InvalidInput("Name one of your projects with `?project=NAME`, or send an API key.")


def owns_project(user: User, project_id: int) -> bool:
    return user.is_superuser or owned_projects(Caller(user)).filter(pk=project_id).exists()


def owns_any(caller: Caller) -> bool:
    return caller.user.is_superuser or owned_projects(caller).exists()


def owned_sessions(user: User) -> QuerySet[Session]:
    """What a user may delete and scrub: all of a project that they own, and what they recorded while still a member."""
    caller = Caller(user)
    recorded = Q(creator=user, project__in=writable_projects(caller))
    return Session.objects.filter(recorded | Q(project__in=owned_projects(caller)))


def owns_session(user: User, session: Session) -> bool:
    return owned_sessions(user).filter(pk=session.pk).exists()


def require_owner(caller: Caller, session: Session) -> None:
    if not owns_session(caller.user, session):
        require_writer(caller, session.project_id)
        raise NotAllowed("Only the session's creator or an owner of its project may do this.")
