"""A recorded run, and the names that lead to it."""

import uuid
from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from runreel.analysis.gaps import Gaps
from runreel.schema.events import MAX_NAME_LENGTH
from sessions_app.models.projects import Project
from sessions_app.provenance import Provenance

MAX_TITLE_LENGTH = 200


class Status(models.TextChoices):
    RUNNING = "running", _("Running")
    WAITING = "waiting", _("Waiting")
    STOPPED = "stopped", _("Finished")
    ERROR = "error", _("Failed")
    STALE = "stale", _("Stale")


LIVE = (Status.RUNNING, Status.WAITING)


class Scrub(models.TextChoices):
    RUNNING = "running"
    INTERRUPTED = "interrupted"


class UndeletedSessions(models.Manager["Session"]):
    def get_queryset(self) -> models.QuerySet["Session"]:
        return super().get_queryset().filter(deleted_at=None)


class Session(Provenance):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="sessions", db_index=False)
    creator = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="recorded_sessions")
    # Longer than a client may send, since masking a secret in an id can lengthen it.
    external_id = models.CharField(max_length=MAX_NAME_LENGTH * 4)
    title = models.CharField(_("title"), max_length=MAX_TITLE_LENGTH, blank=True)
    title_is_given = models.BooleanField(default=False)
    # Whether the title that was given is the imported log's own, which a later one may replace.
    title_is_logged = models.BooleanField(default=False)
    agent_task_mode = models.CharField(max_length=MAX_TITLE_LENGTH, blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    pinned = models.BooleanField(_("pinned"), default=False, help_text=_("Retention never deletes a pinned session."))
    # The session, by the name that was given, and the seq that this run was resumed from.
    continues_name = models.CharField(max_length=MAX_NAME_LENGTH * 4, blank=True)
    continues_seq = models.IntegerField(null=True, blank=True)
    created_at = models.DateTimeField(_("time of arrival"), default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    # Kept up from the log as it grows. The times are the events' own, in epoch milliseconds.
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.RUNNING)
    status_time = models.BigIntegerField(null=True)
    title_time = models.BigIntegerField(null=True)
    first_time = models.BigIntegerField(null=True)
    last_time = models.BigIntegerField(null=True)
    times_estimated = models.BooleanField(default=False)
    last_seq = models.IntegerField(default=0)
    canvas_seq = models.IntegerField(default=0)
    message_count = models.IntegerField(default=0)
    client_seq_count = models.BigIntegerField(default=0)
    client_seq_max = models.BigIntegerField(default=0)
    # The first event after a jump in the client's own seq.
    gap_seq = models.IntegerField(default=0)
    tool_calls = models.IntegerField(default=0)
    failed_tool_calls = models.IntegerField(default=0)
    model_calls = models.IntegerField(default=0)
    calls_by_model = models.JSONField(default=dict)
    # As its spans name it.
    traced_agent = models.CharField(max_length=MAX_NAME_LENGTH, default="")
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost = models.FloatField(null=True)
    # Model calls of which the cost leaves out some or all.
    partial_costs = models.IntegerField(default=0)
    # Each with `code` and `message`.
    warnings = models.JSONField(default=list)
    masks = models.JSONField(default=dict)
    # Where redaction stands in each stream of chunks, so that a secret split over two is caught.
    streams = models.JSONField(default=dict)
    retracted_count = models.IntegerField(default=0)
    has_branches = models.BooleanField(default=False)
    # Of the readers that last imported it, and the last event that older ones stored.
    reader_version = models.IntegerField(default=0)
    reread_seq = models.IntegerField(default=0)
    # Whether it has only spans with no agent, model or tool among them. Lists leave it out unless asked.
    holds_no_work = models.BooleanField(default=False)
    # How often stored events were scrubbed or retracted, so that anything made from them can tell it is out of date.
    rewrites = models.IntegerField(default=0)
    # Set while a scrub is under way, which keeps moving it on. One that has passed marks a scrub that was cut short.
    scrub_lease = models.DateTimeField(null=True)
    # Set at once by a deletion, which then removes the session's rows in short pieces.
    deleted_at = models.DateTimeField(null=True)
    # The last event that the search index holds.
    indexed_seq = models.IntegerField(default=0)
    # Counts by kind, and when they should next be brought up to date; never, if nothing has changed.
    findings = models.JSONField(default=dict)
    review_due = models.DateTimeField(null=True)

    objects = UndeletedSessions()
    with_deleted = models.Manager()

    class Meta:
        verbose_name, verbose_name_plural = _("session"), _("sessions")
        constraints = [models.UniqueConstraint(fields=["project", "external_id"], name="one_external_id")]
        indexes = [
            models.Index(fields=["-created_at"], name="session_newest"),
            models.Index(fields=["external_id"], name="session_external_id"),
            models.Index(fields=["first_time"], name="session_started"),
            models.Index(fields=["review_due"], name="session_review", condition=models.Q(review_due__isnull=False)),
            models.Index(
                fields=["continues_name"], name="session_continues", condition=models.Q(continues_name__gt="")
            ),
            models.Index(fields=["deleted_at"], name="session_deleted", condition=models.Q(deleted_at__isnull=False)),
            models.Index(fields=["project"], name="session_no_work", condition=models.Q(holds_no_work=True)),
            models.Index(fields=["status", "updated_at"], name="session_activity"),
            models.Index(
                fields=["updated_at"],
                name="session_unindexed",
                condition=models.Q(indexed_seq__lt=models.F("last_seq")),
            ),
        ]

    def __str__(self) -> str:
        return self.title or self.external_id

    def get_absolute_url(self) -> str:
        return reverse("player", args=[self.id])

    def url_at(self, seq: int | None) -> str:
        """The player, opened at an event if there is one."""
        return self.get_absolute_url() + (f"?seq={seq}" if seq else "")

    def next_review(self) -> datetime:
        """A review reads every step, so a long session gets one less often."""
        return timezone.now() + timedelta(seconds=1 + self.tool_calls / 500)

    @property
    def scrub_state(self) -> Scrub | None:
        if self.scrub_lease is None:
            return None
        return Scrub.RUNNING if self.scrub_lease > timezone.now() else Scrub.INTERRUPTED

    @property
    def event_count(self) -> int:
        return self.last_seq - self.retracted_count

    @property
    def model_names(self) -> list[str]:
        """The most called comes first."""
        return sorted(self.calls_by_model, key=lambda name: (-self.calls_by_model[name], name))

    @property
    def duration_ms(self) -> int:
        return (self.last_time or 0) - (self.first_time or 0)

    @property
    def gaps(self) -> Gaps:
        return Gaps(self.client_seq_count, self.client_seq_max, self.gap_seq)


class FormerName(models.Model):
    """An id that still leads to a session, which was renamed or took in the session that had it."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="former_names")
    name = models.CharField(max_length=MAX_NAME_LENGTH * 4)

    class Meta:
        indexes = [models.Index(fields=["name"], name="former_name")]

    def __str__(self) -> str:
        return self.name
