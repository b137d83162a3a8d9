"""Alerts and their outbox. None of these tables holds recorded text, so a scrub or a deletion leaves none behind."""

import uuid
from urllib.parse import urlsplit

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from runreel.schema.scores import LONGEST_NAME
from sessions_app.models import Project, Session

LONGEST_TARGET = 2000


class On(models.TextChoices):
    """What an alert can be on. The values are stored, so they never change."""

    RUN_FAILED = "run_failed", _("A run failed")
    RUN_STALE = "run_stale", _("A run went stale")
    RUN_LOOPED = "run_looped", _("A run looped")
    FAILURE_GROUP = "failure_group", _("A failure group is new or has returned")
    RUN_COST = "run_cost", _("A run's cost is over the limit")
    DAY_COST = "day_cost", _("The day's cost is over the limit")
    FAILURE_RATE = "failure_rate", _("Too many runs fail")
    TOOL_FAILURE_RATE = "tool_failure_rate", _("Too many tool calls fail")
    SCORE_BELOW = "score_below", _("A score is below the threshold")
    SCORE_ABOVE = "score_above", _("A score is above the threshold")


class Channel(models.TextChoices):
    WEBHOOK = "webhook", _("Webhook")
    SLACK = "slack", _("Slack")
    EMAIL = "email", _("E-mail")


class Pause(models.TextChoices):
    BY_HAND = "by_hand", _("An owner paused it.")
    OWNER_LEFT = "owner_left", _("Its owner no longer owns the project.")
    GONE = "gone", _("The receiver answered that it is gone for good.")


class Alert(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", verbose_name=_("project"))
    # Who last chose or confirmed where it goes.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", verbose_name=_("Owner")
    )
    # An `On`. Without choices, so that a new one needs no migration.
    on = models.CharField(max_length=30)
    score = models.CharField(max_length=LONGEST_NAME, blank=True)
    threshold = models.FloatField(null=True)
    window_minutes = models.IntegerField(null=True)
    minimum = models.IntegerField(null=True)
    channel = models.CharField(max_length=10, choices=Channel)
    # A URL, or mail addresses with commas between them.
    target = models.CharField(max_length=LONGEST_TARGET)
    secret = models.CharField(max_length=60)
    paused = models.CharField(max_length=12, choices=Pause, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # When it was made, resumed or given another condition. What arrived before is none of its business.
    watching_since = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name, verbose_name_plural = _("alert"), _("alerts")

    def __str__(self) -> str:
        return str(On(self.on).label)

    def get_absolute_url(self) -> str:
        return reverse("admin:events_app_alert_change", args=[self.pk])

    @property
    def recipient(self) -> str:
        """Without the rest of a URL, which is often a secret."""
        return self.target if self.channel == Channel.EMAIL else urlsplit(self.target).hostname or ""


class State(models.TextChoices):
    WAITING = "waiting", _("Waiting")
    DELIVERED = "delivered", _("Delivered")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


class Result(models.TextChoices):
    """Of one attempt. What a receiver says is not kept, since it may repeat the message."""

    ACCEPTED = "accepted", _("The receiver accepted it.")
    REFUSED = "refused", _("The receiver refused it.")
    REDIRECTED = "redirected", _("The receiver redirects, which is not followed. Give the final URL.")
    PRIVATE = "private", _("The address is private, loopback or link-local (see RUNREEL_ALERT_ALLOW_PRIVATE).")
    UNKNOWN_HOST = "unknown_host", _("The host's name was not found.")
    UNREACHABLE = "unreachable", _("The connection failed.")
    TLS = "tls", _("The receiver's certificate or TLS could not be verified.")
    TIMEOUT = "timeout", _("The receiver did not answer in time.")
    MAIL = "mail", _("The mail could not be sent (see RUNREEL_EMAIL_URL).")
    FAULT = "fault", _("Runreel failed to send it. The server's log says why.")


class Delivery(models.Model):
    """One message."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries", db_index=False)
    uid = models.UUIDField(default=uuid.uuid4)
    on = models.CharField(max_length=30)
    # Of its notices. A test has none.
    count = models.IntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(_("status"), max_length=10, choices=State, default=State.WAITING)
    # When a sender may next take it. The one that has taken it keeps moving this on.
    due_at = models.DateTimeField(null=True)
    # How often it was taken, which tells a sender whether it still has it.
    claims = models.IntegerField(default=0)
    # Each with `at`, a `Result` as `result`, and the HTTP `status`.
    attempts = models.JSONField(default=list)

    class Meta:
        verbose_name, verbose_name_plural = _("delivery"), _("deliveries")
        indexes = [
            models.Index(fields=["alert", "created_at"], name="delivery_of_alert"),
            models.Index(fields=["due_at"], name="delivery_due", condition=models.Q(due_at__isnull=False)),
        ]

    def __str__(self) -> str:
        return self.message_id

    def get_absolute_url(self) -> str:
        return reverse("admin:events_app_delivery_change", args=[self.pk])

    @property
    def message_id(self) -> str:
        return f"msg_{self.uid.hex}"

    @property
    def is_test(self) -> bool:
        return not self.count


class Notice(models.Model):
    """One thing that an alert has to tell. Its words are read from the session each time that they are needed."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="+", db_index=False)
    # Null until it is put in a message.
    delivery = models.ForeignKey(Delivery, models.CASCADE, null=True, related_name="notices")
    on = models.CharField(max_length=30)
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+")
    seq = models.IntegerField(null=True)
    # Tells apart those of one session, such as its scores.
    key = models.CharField(max_length=22, default="")
    # When it happened, in epoch milliseconds.
    time = models.BigIntegerField()
    # Numbers and booleans, by their names in a webhook.
    figures = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["alert", "time"], name="notice_of_alert")]

    def __str__(self) -> str:
        return f"{self.on} at {self.time}"
