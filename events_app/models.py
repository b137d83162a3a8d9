from typing import Any

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from runreel.schema.events import MAX_NAME_LENGTH
from runreel.schema.scores import LONGEST_LABEL, LONGEST_NAME, LONGEST_SPAN_KEY, ScoreKind, Value
from sessions_app.models import Project, Session


class SessionPart(models.Model):
    # Each table has a composite index that begins with the session.
    session = models.ForeignKey(Session, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        abstract = True


class Event(SessionPart):
    """One entry of a session's append-only log."""

    seq = models.IntegerField()
    type = models.CharField(max_length=MAX_NAME_LENGTH)
    timestamp = models.BigIntegerField()
    sender = models.CharField(max_length=16, blank=True)
    # Hashes of the event's id and of its content as sent, which tell a duplicate from a revision.
    id_hash = models.BigIntegerField(db_column="key")
    digest = models.BigIntegerField()
    # Its `Placement`, which can be rebuilt from the log.
    row = models.BigIntegerField()
    lane = models.BigIntegerField()
    kind = models.CharField(max_length=16)
    phase = models.CharField(max_length=8, blank=True)
    folded = models.BooleanField()
    # Last, so that SQLite reads the other columns without following a long value.
    payload = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "seq"], name="one_seq")]
        indexes = [
            # Covers the player's index, which then loads without touching a payload.
            models.Index(
                fields=["session", "timestamp", "seq", "row", "lane", "kind", "phase", "folded"], name="event_replay"
            ),
            models.Index(fields=["session", "id_hash"], name="event_key"),
            models.Index(fields=["session", "row"], name="event_row"),
            # Finds the sessions that hold a trace, by the status event that opened it.
            models.Index(fields=["id_hash"], name="event_status_key", condition=models.Q(kind="status")),
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.seq}"


class Retracted(SessionPart):
    """An event that a later one took back, or that took one back. Only a clip that was cut before still shows it."""

    seq = models.IntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "seq"], name="one_retracted_seq")]

    def __str__(self) -> str:
        return str(self.seq)


class PackedStretch(SessionPart):
    """Part of the player's index. It holds good while the session has had this many rewrites."""

    number = models.IntegerField()
    rewrites = models.IntegerField()
    entries = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "number"], name="one_packed_stretch")]

    def __str__(self) -> str:
        return str(self.number)


class StoredCall(SessionPart):
    """The columns of a `Call`."""

    row = models.BigIntegerField()
    id_hash = models.BigIntegerField(db_column="key")
    kind = models.CharField(max_length=16)
    seq = models.IntegerField()
    started = models.BigIntegerField()
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    status = models.CharField(max_length=8)
    has_start = models.BooleanField()
    lane = models.BigIntegerField()
    end_seq = models.IntegerField(null=True)
    ended = models.BigIntegerField(null=True)
    reported_ms = models.BigIntegerField(null=True)
    duration_ms = models.BigIntegerField(null=True)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["session", "row"], name="one_%(class)s_row")]
        indexes = [
            models.Index(fields=["session", "id_hash"], name="%(class)s_key"),
            models.Index(fields=["session"], name="%(class)s_open", condition=models.Q(ended=None)),
        ]


# As a range, since SQLite uses no partial index for a LIKE.
MAY_NAME_MCP_SERVER = models.Q(name__gte="mcp", name__lt="mcq")


class Step(StoredCall):
    """One tool call."""

    heading = models.BooleanField(default=False)
    paused = models.BigIntegerField(null=True)
    resumed = models.BigIntegerField(null=True)
    input_digest = models.BigIntegerField()
    output_digest = models.BigIntegerField()
    streamed_sum = models.BigIntegerField()

    class Meta(StoredCall.Meta):
        indexes = [
            *StoredCall.Meta.indexes,
            # The player asks for these few before it can start.
            models.Index(fields=["session"], name="step_heading", condition=models.Q(heading=True)),
            models.Index(fields=["session"], name="step_mcp", condition=MAY_NAME_MCP_SERVER),
        ]

    def __str__(self) -> str:
        return self.name


class ModelCall(StoredCall):
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cache_read_tokens = models.BigIntegerField(null=True)
    cache_write_tokens = models.BigIntegerField(null=True)
    usage_details = models.TextField(default="")
    provider = models.CharField(max_length=MAX_NAME_LENGTH, default="")
    cost = models.FloatField(null=True)
    cost_partial = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


def _dollars(label: Any, **options: Any) -> Any:
    return models.DecimalField(label, max_digits=12, decimal_places=6, validators=[MinValueValidator(0)], **options)


class ModelPrice(models.Model):
    """An admin's price for a model, in US dollars for a million tokens. It outranks the list price."""

    model = models.CharField(
        _("Model"),
        max_length=MAX_NAME_LENGTH,
        unique=True,
        help_text=_("Its name as calls give it. End it with * to match every name that begins so."),
    )
    input = _dollars(_("Input"))
    output = _dollars(_("Output"))
    cache_read = _dollars(_("Read from cache"), null=True, blank=True)
    cache_write = _dollars(_("Written to cache"), null=True, blank=True)

    class Meta:
        verbose_name, verbose_name_plural = _("model price"), _("model prices")

    def __str__(self) -> str:
        return self.model

    def clean(self) -> None:
        self.model = self.model.lower()


class Repricing(models.Model):
    """A price has changed, and the stored calls that it may bear on are yet to be priced again."""

    model = models.CharField(max_length=MAX_NAME_LENGTH)
    # The id of the last `ModelCall` that is done.
    done_up_to = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.model


class ModelMessage(SessionPart):
    """One message of the history that model calls repeat. A call stores ranges of these numbers."""

    number = models.IntegerField()
    digest = models.BigIntegerField()
    body = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "number"], name="one_message_number")]
        indexes = [models.Index(fields=["session", "digest"], name="message_digest")]

    def __str__(self) -> str:
        return f"message {self.number}"


class Blob(models.Model):
    """A file in storage, named by the SHA-256 of its bytes."""

    digest = models.CharField(max_length=64, primary_key=True)
    size = models.BigIntegerField()

    def __str__(self) -> str:
        return self.digest


class Holding(SessionPart):
    """A session has this blob's bytes, having uploaded them."""

    blob = models.ForeignKey(Blob, models.PROTECT, related_name="holdings")
    content_type = models.CharField(max_length=150)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "blob"], name="one_holding")]

    def __str__(self) -> str:
        return self.blob_id


class Citation(SessionPart):
    """An event refers to a blob. That proves nothing about holding it."""

    digest = models.CharField(max_length=64)
    seq = models.IntegerField()

    class Meta:
        indexes = [models.Index(fields=["session", "digest"], name="citation_digest")]

    def __str__(self) -> str:
        return self.digest


class IndexedPassage(SessionPart):
    """A document of the word index that cannot be made again from one event: a stretch of a stream, or a long value."""

    # The event under whose id the index holds it. A stretch also takes in a little of the one before.
    event_id = models.BigIntegerField(primary_key=True)
    seq = models.IntegerField()
    # Null unless it is a stream's.
    row = models.BigIntegerField(null=True)
    # Listed, since `rebuild` must find them when their rows are wrong.
    seqs = models.JSONField()
    # Kept if any came from a blob, which may be lost by the time that SQLite needs the words again to remove them.
    words = models.TextField(null=True)  # noqa: DJ001

    class Meta:
        indexes = [
            models.Index(fields=["session", "seq"], name="passage_seq"),
            models.Index(fields=["session", "row"], name="passage_row"),
        ]

    def __str__(self) -> str:
        return f"from {self.seq}"


class Comment(SessionPart):
    seq = models.IntegerField()
    row = models.BigIntegerField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["session", "row"], name="comment_row")]

    def __str__(self) -> str:
        return self.text[:50]


class Score(SessionPart):
    """A judgement of a run, or of one step. Like a comment, it is kept beside the log and is no part of the run.

    One that is changed is deleted and made anew, so the ids tell which are new.
    """

    session = models.ForeignKey(Session, models.CASCADE, related_name="scores", db_index=False)
    # Its id, as `key_of` gives it, and the digest of the event that brought it.
    key = models.CharField(max_length=22)
    digest = models.BigIntegerField(default=0)
    name = models.CharField(max_length=LONGEST_NAME)
    # A `ScoreKind`. A boolean's number is 1 or 0, and a label has none. A number may have a label too.
    kind = models.CharField(max_length=8)
    number = models.FloatField(null=True)
    label = models.CharField(max_length=LONGEST_LABEL, default="")
    # When it was given, in epoch milliseconds, and when it arrived.
    timestamp = models.BigIntegerField()
    created_at = models.DateTimeField(default=timezone.now)
    # The id hash of the event that it is about, which may come later or move; and the seq that this had.
    target = models.BigIntegerField(null=True)
    seq = models.IntegerField(null=True)
    # Or the key of the span that it is about.
    span = models.CharField(max_length=LONGEST_SPAN_KEY, default="")
    # Who gave it, if it is a thumb.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # Its number in its sender's log, which would otherwise seem to be missing.
    client_seq = models.BigIntegerField(null=True)
    comment = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "key"], name="one_score_key")]
        indexes = [
            # Covers the dashboard.
            models.Index(fields=["session", "name", "kind", "label", "number"], name="score_figures"),
            models.Index(fields=["name", "created_at"], name="score_arrival"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def value(self) -> Value:
        if self.number is None:
            return self.label
        if self.kind == ScoreKind.BOOLEAN:
            return bool(self.number)
        return int(self.number) if self.number.is_integer() else self.number


class ToolDay(models.Model):
    """How many calls of a tool, on one UTC day, took about this long and ended this way."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    day = models.IntegerField()
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    bucket = models.IntegerField()
    failed = models.BooleanField()
    calls = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "day", "name", "bucket", "failed"], name="one_tool_day")
        ]

    def __str__(self) -> str:
        return self.name


class SessionTally(models.Model):
    """What a session has added to `ToolDay`, so that it can be taken out again."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="+")
    counts = models.JSONField()

    def __str__(self) -> str:
        return str(self.pk)


class GroupState(models.TextChoices):
    OPEN = "open", _("Unresolved")
    RESOLVED = "resolved", _("Resolved")
    IGNORED = "ignored", _("Ignored")


class FailureGroup(models.Model):
    """The failures of one tool that have the same error."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    digest = models.BigIntegerField()
    # Only what all its failures say. When the last of them goes, so do these, and the digest is sealed.
    tool = models.CharField(max_length=MAX_NAME_LENGTH)
    message = models.TextField()
    emptied_at = models.DateTimeField(null=True)
    state = models.CharField(max_length=10, choices=GroupState, default=GroupState.OPEN)
    # When a person last set its state, and when it failed again after being resolved. In epoch milliseconds.
    state_time = models.BigIntegerField(null=True)
    returned_time = models.BigIntegerField(null=True)

    class Meta:
        verbose_name, verbose_name_plural = _("failure group"), _("failure groups")
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_failure_group")]

    def __str__(self) -> str:
        return f"{self.tool}: {self.message}"

    def get_absolute_url(self) -> str:
        return f"/admin/failures/{self.pk}/"

    @property
    def revision(self) -> str:
        """It changes whenever a person sets the state, and when the group returns."""
        return f"{self.state}-{self.state_time or 0}"


class Failure(SessionPart):
    """A failed step, in its group."""

    group = models.ForeignKey(FailureGroup, models.CASCADE, related_name="failures", db_index=False)
    row = models.BigIntegerField()
    # Of the event that ended it.
    seq = models.IntegerField()
    time = models.BigIntegerField()
    # Stands for the events that it was read from, so that they are not read again at each review.
    source = models.BigIntegerField()
    error = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "row"], name="one_failure_row")]
        # Covers the counts.
        indexes = [models.Index(fields=["group", "time", "session"], name="failure_group_time")]

    def __str__(self) -> str:
        return self.error


class WriteProbe(models.Model):
    """Written and deleted by the readiness check."""

    padding = models.BinaryField()

    def __str__(self) -> str:
        return str(self.pk)
