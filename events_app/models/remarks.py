"""What is said of a run, and kept beside its log."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from events_app.models.base import SessionPart
from runreel.schema.scores import LONGEST_LABEL, LONGEST_NAME, LONGEST_SPAN_KEY, ScoreKind, Value
from sessions_app.models import Session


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
