import uuid
from datetime import datetime, timedelta
from typing import Any, NoReturn

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from rest_framework_api_key.models import AbstractAPIKey

from runreel.analysis.gaps import Gaps
from runreel.errors import InvalidInput, NotAllowed
from runreel.redaction import Policy, check_pattern
from runreel.schema.events import MAX_NAME_LENGTH
from sessions_app.provenance import Provenance

SCOPES = ("write", "read", "share")
# Lets redaction, ours and other people's, recognise a leaked key.
KEY_MARK = "rr_"
MAX_TITLE_LENGTH = 200


def lines_of(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.splitlines())))


def validate_patterns(text: str) -> None:
    for pattern in lines_of(text):
        try:
            check_pattern(pattern)
        except InvalidInput as error:
            raise ValidationError(str(error)) from None


class Project(models.Model):
    name = models.CharField(_("name"), max_length=100, unique=True)
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, through="Membership", related_name="projects")
    allow_sharing = models.BooleanField(
        _("allow sharing"),
        default=True,
        help_text=_("Switching this off makes every session private and ends its links for good."),
    )
    only_owners_share = models.BooleanField(
        _("only owners may share"),
        default=False,
        help_text=_("Others can then neither make, change nor copy a link. Links that exist go on working."),
    )
    retention_days = models.PositiveIntegerField(
        _("retention days"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(36_500)],
        help_text=_(
            "Delete unpinned sessions this many days after their last event arrived. 14 suits most teams; "
            "empty keeps everything."
        ),
    )
    redact = models.BooleanField(
        _("mask known secrets"), default=True, help_text=_("Keys, passwords and mobile numbers.")
    )
    redaction_patterns = models.TextField(
        _("also mask"), blank=True, validators=[validate_patterns], help_text=_("One RE2 pattern a line.")
    )
    redaction_exceptions = models.TextField(
        _("never mask"),
        blank=True,
        validators=[validate_patterns],
        help_text=_("One RE2 pattern a line, matched in full."),
    )

    class Meta:
        ordering = ["name"]
        verbose_name, verbose_name_plural = _("project"), _("projects")

    def __str__(self) -> str:
        return self.name

    @property
    def redaction_policy(self) -> Policy:
        patterns, exceptions = lines_of(self.redaction_patterns), lines_of(self.redaction_exceptions)
        return Policy(patterns=patterns, exceptions=exceptions, builtin=self.redact)


class Role(models.TextChoices):
    """From the least to the most."""

    VIEWER = "viewer", _("Viewer")
    MEMBER = "member", _("Member")
    OWNER = "owner", _("Owner")

    @property
    def and_above(self) -> list[str]:
        return Role.values[Role.values.index(self) :]


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships", verbose_name=_("user")
    )
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.MEMBER)

    class Meta:
        verbose_name, verbose_name_plural = _("member"), _("members")
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"

    @property
    def is_owner(self) -> bool:
        return self.role == Role.OWNER

    @is_owner.setter
    def is_owner(self, is_owner: bool) -> None:
        """For shell scripts from before there were roles."""
        if is_owner != self.is_owner:
            self.role = Role.OWNER if is_owner else Role.MEMBER


class GroupGrant(models.Model):
    """What a provider's groups did to a membership, so that it can be undone when they are lost."""

    membership = models.OneToOneField(Membership, models.CASCADE, related_name="grant")
    made_membership = models.BooleanField()
    # As the last sign-in left it. A membership with another role has been changed by hand since.
    last_role = models.CharField(max_length=10)
    role_by_hand = models.CharField(max_length=10, blank=True)

    def __str__(self) -> str:
        return str(self.membership)


class Identity(models.Model):
    """Who a user is to a provider of single sign-on."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="identities", db_index=False)
    issuer = models.TextField()
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_account"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity"),
        ]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"


class ApiKey(AbstractAPIKey):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_keys", verbose_name=_("user"))
    project = models.ForeignKey(Project, models.CASCADE, related_name="api_keys", verbose_name=_("project"))
    scopes = models.JSONField(_("scopes"), default=list)
    # Stands for the form that made it, so that sending that again makes no second key.
    form_digest = models.CharField(max_length=40, blank=True, default="")
    # Its user's role as of now, which `projects.find_key` reads with it.
    user_role: str | None = None

    class Meta(AbstractAPIKey.Meta):
        verbose_name, verbose_name_plural = _("API key"), _("API keys")  # type: ignore[assignment]


class InvitationState(models.TextChoices):
    OPEN = "open", _("Not yet accepted")
    ACCEPTED = "accepted", _("Accepted")
    WITHDRAWN = "withdrawn", _("Withdrawn")


class Invitation(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations", verbose_name=_("project"))
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.MEMBER)
    email = models.EmailField(_("E-mail address"), blank=True)
    made_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="invitations", verbose_name=_("Invited by")
    )
    # Of its link's key, which is not stored.
    digest = models.CharField(max_length=64, unique=True)
    # Stands for the form that made it, so that sending that again makes no second one.
    form_digest = models.CharField(max_length=40, blank=True)
    # If so, the link went to `email` alone, and its maker never saw it.
    is_mailed = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=InvitationState, default=InvitationState.OPEN)
    expires_at = models.DateTimeField()

    class Meta:
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")

    def __str__(self) -> str:
        return self.email or str(self.pk)

    @property
    def proven_email(self) -> str:
        """The address that whoever holds the link is known to have, if any."""
        return self.email if self.is_mailed else ""


class Status(models.TextChoices):
    RUNNING = "running", _("Running")
    WAITING = "waiting", _("Waiting")
    STOPPED = "stopped", _("Finished")
    ERROR = "error", _("Failed")
    STALE = "stale", _("Stale")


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
    tags = models.JSONField(_("tags"), default=list, blank=True)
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


def _refuse_edit(*args: Any, **kwargs: Any) -> NoReturn:
    raise NotAllowed("The audit log cannot be edited.")


class AppendOnly(models.QuerySet["AuditEntry"]):
    update = delete = _refuse_edit


class AuditEntry(models.Model):
    """Names are kept as text, so that an entry outlives the account, the session and the project that it is about."""

    at = models.DateTimeField(_("time"), default=timezone.now)
    # An `Action`. Without choices, so that a new one needs no migration.
    action = models.CharField(max_length=40)
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")
    project_name = models.CharField(max_length=100, blank=True)
    # A user's name, with the prefix of the key that they used; or else a `Source`.
    actor = models.CharField(max_length=150, blank=True)
    actor_key = models.CharField(max_length=8, blank=True)
    source = models.CharField(max_length=20, blank=True)
    subject = models.CharField(max_length=254, blank=True)
    session_id = models.UUIDField(null=True)
    details = models.JSONField(default=dict)

    objects = AppendOnly.as_manager()

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit entries")

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.pk:
            _refuse_edit()
        super().save(*args, **kwargs)

    delete = _refuse_edit
