from django.db import models
from django.utils.translation import gettext_lazy as _

from events_app.models.base import SessionPart
from runreel.schema.events import MAX_NAME_LENGTH
from sessions_app.models import Project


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
