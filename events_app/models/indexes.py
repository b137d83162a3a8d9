"""What upkeep makes for the player's index and for search."""

from django.db import models

from events_app.models.base import SessionPart


class PackedStretch(SessionPart):
    """Part of the player's index. It holds good while the session has had this many rewrites."""

    number = models.IntegerField()
    rewrites = models.IntegerField()
    entries = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "number"], name="one_packed_stretch")]

    def __str__(self) -> str:
        return str(self.number)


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
