"""What time does to sessions: silent runs go stale, and old ones are deleted."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from sessions_app import sessions
from sessions_app.audit_words import Source
from sessions_app.models import Project, Session, Status
from sessions_app.writing import write_transaction


def expired_sessions() -> QuerySet[Session]:
    expired = Q(pk__in=[])
    for project_id, days in Project.objects.exclude(retention_days=None).values_list("pk", "retention_days"):
        expired |= Q(project=project_id, updated_at__lt=timezone.now() - timedelta(days=days or 0))
    return Session.objects.filter(expired, pinned=False).order_by("updated_at")


def prune(limit: int | None = None) -> list[Session]:
    """Delete expired sessions, each in a transaction of its own so that recording is not held up."""
    deleted = []
    for session in list(expired_sessions().select_related("project")[:limit]):
        with write_transaction():
            # It may have been pinned, or had an event, since it was listed.
            if expired_sessions().select_for_update().filter(pk=session.pk).first():
                sessions.delete(session, Source.RETENTION)
                deleted.append(session)
    return deleted


def mark_stale() -> int:
    silent_since = timezone.now() - timedelta(seconds=settings.RUNREEL_STALE_AFTER_SECONDS)
    with write_transaction():
        return Session.objects.filter(status=Status.RUNNING, updated_at__lt=silent_since).update(
            status=Status.STALE, review_due=timezone.now()
        )
