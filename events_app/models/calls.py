"""The figures of tool calls and model calls, and their daily counts."""

from django.db import models

from events_app.models.base import SessionPart
from runreel.schema.events import MAX_NAME_LENGTH
from sessions_app.models import Project, Session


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
