"""What counts as news, and putting it in the outbox once."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import BigIntegerField, F, Q, Value
from django.utils import timezone

from events_app.models.alerts import Alert, Notice
from runreel.schema.events import Position
from sessions_app.models import Session
from sessions_app.periods import epoch_ms
from sessions_app.writing import write_transaction

# What takes longer than this to arrive is history.
_LATEST_ARRIVAL_MS = 3600_000
# A log whose times have no zone can seem to be hours ahead.
_CLOCKS_DIFFER_MS = 60_000
# How long the servers may be down, and still tell what they had not yet looked at.
LONGEST_BACKLOG = timedelta(days=1)


def is_news(alert: Alert, session: Session, time: int | None, arrived: datetime, wait: timedelta = timedelta()) -> bool:
    """Of something that happened at `time`, by its sender's clock, and that could be told after a `wait`."""
    if time is None or arrived + wait < max(alert.watching_since, timezone.now() - LONGEST_BACKLOG):
        return False
    if time <= epoch_ms(arrived) - _LATEST_ARRIVAL_MS:
        return False
    if session.import_time is None:
        return True
    at_that_time = Session.objects.filter(pk=session.pk).alias(time=Value(time, BigIntegerField()))
    return time <= epoch_ms(arrived) + _CLOCKS_DIFFER_MS and at_that_time.filter(not_imported("time")).exists()


def not_imported(time: str, session: str = "") -> Q:
    """Of rows whose `time` is that column, and whose session is reached through `session`."""
    # Only a log that is being followed gains what happened after its import began.
    is_followed = Q(**{f"{time}__gt": F(f"{session}import_time"), f"{session}times_estimated": False})
    return Q(**{f"{session}import_time": None}) | is_followed


def has_told(notice: Notice, since: int, of_project: bool = False) -> bool:
    """Whether the alert has told of the same thing, at or after this time."""
    alert = notice.alert
    if of_project:
        return Notice.objects.filter(alert=alert, time__gte=since, created_at__gte=alert.watching_since).exists()
    # Compared here, so that the database goes by the session and not through all that the alert has told.
    same = Notice.objects.filter(session=notice.session_id).values_list("alert", "key", "time", "created_at")
    return any(
        (alert_id, key) == (alert.pk, notice.key) and time >= since and created_at >= alert.watching_since
        for alert_id, key, time, created_at in same
    )


def tell(alert: Alert, found: Sequence[tuple[Notice, int]], of_project: bool = False) -> None:
    """Each notice comes with its `since` for `has_told`. The alert's row is the lock that keeps out other servers."""
    if not found:
        return
    with write_transaction():
        unchanged = Alert.objects.filter(pk=alert.pk, paused="", watching_since=alert.watching_since)
        if not unchanged.select_for_update(no_key=True).first():
            return
        there = set(Session.objects.filter(pk__in=[each.session_id for each, _ in found]).values_list("pk", flat=True))
        Notice.objects.bulk_create(
            each for each, since in found if each.session_id in there and not has_told(each, since, of_project)
        )


def notice_of(alert: Alert, session: Session, seq: int | None, time: int, key: str = "", **figures: Any) -> Notice:
    if alert.threshold is not None:
        figures["threshold"] = alert.threshold
    return Notice(alert=alert, on=alert.on, session_id=session.pk, seq=seq, time=time, key=key, figures=figures)


def follow_merge(source: Session, target: Session, positions: dict[int, Position], **kwargs: Any) -> None:
    """So that what was told of the one is not told again of the other."""
    for notice in Notice.objects.filter(session=source):
        position = positions.get(notice.seq or 0)
        Notice.objects.filter(pk=notice.pk).update(session=target, seq=position[1] if position else None)
