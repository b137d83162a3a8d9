"""A session's log, and what its events point to."""

from django.db import models

from events_app.models.base import SessionPart
from runreel.schema.events import MAX_NAME_LENGTH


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
