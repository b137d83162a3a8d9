"""Puts notices in messages, and hands each message to one sender at a time. All of its state is in the database."""

from collections.abc import Collection
from datetime import datetime, timedelta
from http import HTTPStatus

from django.db.models import Max, QuerySet
from django.utils import timezone

from events_app.alerts import managing
from events_app.alerts.posting import Outcome
from events_app.models.alerts import Alert, Delivery, Notice, Pause, Result, State
from sessions_app.audit_words import Source
from sessions_app.writing import delete_in_pieces, write_transaction

# If a sender dies, another takes over its message after this long.
LEASE = timedelta(seconds=15)
# From the start of one attempt to the next.
_RETRY_SECONDS = (4, 15, 60, 300, 1800, 2 * 3600, 6 * 3600, 15 * 3600)
# A storm is over when nothing has been noticed for this long.
_CALM = timedelta(seconds=8)
_RECENT = timedelta(minutes=30)
_PROMPT_MESSAGES = 3
_LONGEST_HOLD_MINUTES = 5
_KEPT = timedelta(days=30)


def bundle() -> None:
    unsent = Notice.objects.filter(delivery=None)
    for alert_id, on, latest in unsent.values_list("alert", "on").annotate(latest=Max("created_at")).order_by():
        if not _is_time_to_tell(alert_id, latest):
            continue
        with write_transaction():
            alert = Alert.objects.select_for_update(no_key=True).filter(pk=alert_id).first()
            own = unsent.filter(alert=alert_id, on=on)
            # Another server may have been first.
            if alert and own.exists() and _is_time_to_tell(alert_id, latest):
                delivery = Delivery.objects.create(alert=alert, on=on, created_at=timezone.now(), due_at=timezone.now())
                delivery.count = own.update(delivery=delivery)
                delivery.save(update_fields=["count"])


def _is_time_to_tell(alert_id: int, latest: datetime) -> bool:
    """The first goes at once. What follows waits for a calm, and the more messages have gone, the longer."""
    now = timezone.now()
    recent = Delivery.objects.filter(alert=alert_id, count__gt=0, created_at__gt=now - _RECENT)
    if not (times := list(recent.values_list("created_at", flat=True))):
        return True
    hold = timedelta(minutes=min(max(len(times) - _PROMPT_MESSAGES + 1, 1), _LONGEST_HOLD_MINUTES))
    return now - max(times) >= hold or (len(times) < _PROMPT_MESSAGES and now - latest >= _CALM)


def claim(busy_alerts: Collection[int] = ()) -> Delivery | None:
    """The message that has been due the longest, now this sender's alone until the lease runs out."""
    now = timezone.now()
    due = Delivery.objects.filter(due_at__lte=now)
    # Nearly always there is none, and this is the cheapest way to tell.
    if not due.exists():
        return None
    free = due.filter(alert__in=managing.in_force()).exclude(alert__in=busy_alerts)
    while delivery := free.select_related("alert__project").order_by("due_at", "pk").first():
        with write_transaction():
            if due.filter(pk=delivery.pk, claims=delivery.claims).update(
                claims=delivery.claims + 1, due_at=now + LEASE
            ):
                delivery.claims += 1
                return delivery
    return None


def _while_held(delivery: Delivery) -> QuerySet[Delivery]:
    return Delivery.objects.filter(pk=delivery.pk, claims=delivery.claims)


def renew(delivery: Delivery) -> None:
    with write_transaction():
        _while_held(delivery).filter(state=State.WAITING).update(due_at=timezone.now() + LEASE)


def settle(delivery: Delivery, began: datetime, outcome: Outcome) -> None:
    """Log an attempt, and say when the next is due. A test is tried once."""
    attempts = [*delivery.attempts, {"at": began.isoformat(), "result": outcome.result, "status": outcome.status}]
    is_gone = outcome.status == HTTPStatus.GONE and not delivery.is_test
    with write_transaction():
        # First, since whoever pauses an alert locks it before its deliveries.
        Alert.objects.select_for_update(no_key=True).filter(pk=delivery.alert_id).first()
        held = _while_held(delivery)
        if outcome.result == Result.ACCEPTED:
            held.update(attempts=attempts, state=State.DELIVERED, due_at=None)
        elif delivery.is_test or is_gone or len(attempts) > len(_RETRY_SECONDS):
            held.update(attempts=attempts, state=State.FAILED, due_at=None)
        else:
            held.update(attempts=attempts)
            held.filter(state=State.WAITING).update(due_at=began + timedelta(seconds=_RETRY_SECONDS[len(attempts) - 1]))
        if is_gone:
            unchanged = Alert.objects.filter(pk=delivery.alert_id, target=delivery.alert.target)
            managing.pause(unchanged, Pause.GONE, Source.RECEIVER)


def tidy() -> None:
    managing.pause_those_of_former_owners()
    old = Delivery.objects.filter(created_at__lt=timezone.now() - _KEPT, due_at=None)
    delete_in_pieces(Notice.objects.filter(delivery__in=old))
    delete_in_pieces(old)
