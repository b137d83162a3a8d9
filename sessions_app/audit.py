"""The audit log: who changed members, keys and sharing, and who scrubbed or deleted what."""

from datetime import UTC, datetime

from django.db.models import QuerySet

from runreel.redaction import Policy, redactor_for
from sessions_app.access import Caller, owned_projects
from sessions_app.audit_words import Action, Source
from sessions_app.models import AuditEntry, Project, Session

Actor = Caller | Source
Detail = str | int | bool | list[str] | datetime | None


def record(
    action: Action,
    by: Actor,
    project: Project | None,
    subject: str = "",
    /,
    session: Session | None = None,
    **details: Detail,
) -> None:
    """Within the transaction that makes the change.

    An entry is never rewritten, so give it nothing that a scrub would have to reach: no title, label or pattern.
    """
    if isinstance(by, Caller):
        actor = {"actor": by.user.get_username(), "actor_key": by.key.prefix if by.key else ""}
    else:
        actor = {"source": by}
    AuditEntry.objects.create(
        action=action,
        project=project,
        project_name=project.name if project else "",
        subject=subject,
        session_id=session.pk if session else None,
        details={name: _stored(value) for name, value in details.items()},
        **actor,
    )


def _stored(value: Detail) -> Detail:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    # Someone may have pasted a secret where a name belongs.
    return redactor_for(Policy()).text(value) if isinstance(value, str) else value


def visible_entries(caller: Caller) -> QuerySet[AuditEntry]:
    """Those of the projects that one owns. A superuser also sees those of accounts and of deleted projects."""
    if caller.user.is_superuser and not caller.key:
        return AuditEntry.objects.all()
    return AuditEntry.objects.filter(project__in=owned_projects(caller))
