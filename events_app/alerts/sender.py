"""Sends what is in the outbox. It has threads of its own, so that a slow receiver holds up nothing else."""

import logging
import threading
from dataclasses import dataclass, field
from datetime import datetime

from django.db import close_old_connections, connection
from django.utils import timezone

from events_app.alerts import channels, outbox
from events_app.alerts.messages import Message, message_of
from events_app.alerts.posting import Outcome
from events_app.models.alerts import Alert, Delivery, Result
from sessions_app.writing import write_transaction

logger = logging.getLogger(__name__)

_MOST_AT_ONCE = 32
_IDLE_SECONDS = 0.5
_SECONDS_AFTER_A_FAULT = 3


@dataclass
class _Attempt:
    delivery: Delivery
    began: datetime = field(default_factory=lambda: timezone.now())
    renewed: datetime = field(default_factory=lambda: timezone.now())
    outcome: Outcome | None = None

    def make(self, message: Message) -> None:
        try:
            self.outcome = channels.send(message)
        except Exception:
            self.fail()

    def fail(self) -> None:
        logger.exception("Alert %s could not be sent.", self.delivery.alert_id)
        self.outcome = Outcome(Result.FAULT)


class Sender:
    """Any number may run, on any servers. Only the thread that calls `step` uses the database."""

    def __init__(self) -> None:
        # By alert, so that one receiver takes one thread.
        self.under_way: dict[int, _Attempt] = {}

    def step(self) -> None:
        for alert_id, attempt in list(self.under_way.items()):
            if attempt.outcome:
                outbox.settle(attempt.delivery, attempt.began, attempt.outcome)
                del self.under_way[alert_id]
            elif timezone.now() - attempt.renewed > outbox.LEASE / 5:
                outbox.renew(attempt.delivery)
                attempt.renewed = timezone.now()
        outbox.bundle()
        while len(self.under_way) < _MOST_AT_ONCE and (delivery := outbox.claim(list(self.under_way))):
            self._begin(delivery)

    def _begin(self, delivery: Delivery) -> None:
        attempt = self.under_way[delivery.alert_id] = _Attempt(delivery)
        try:
            threading.Thread(target=attempt.make, args=[message_of(delivery)], name="alert", daemon=True).start()
        except Exception:
            attempt.fail()


def run(stop: threading.Event) -> None:
    sender = Sender()
    while not stop.wait(_IDLE_SECONDS):
        try:
            sender.step()
            close_old_connections()
        except Exception:
            logger.exception("Sending alerts failed, and will be tried again.")
            connection.close()
            stop.wait(_SECONDS_AFTER_A_FAULT)


def send_test(alert: Alert) -> Delivery:
    """At once, even if it is paused, and not within a transaction. It is in the log like any other."""
    with write_transaction():
        attempt = _Attempt(delivery := Delivery.objects.create(alert=alert, on=alert.on))
    attempt.make(message_of(delivery))
    outbox.settle(delivery, attempt.began, attempt.outcome or Outcome(Result.FAULT))
    return Delivery.objects.filter(pk=delivery.pk).first() or delivery
