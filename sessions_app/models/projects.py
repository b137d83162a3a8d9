"""Projects, and who belongs to them."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from runreel.errors import InvalidInput
from runreel.redaction import Policy, check_pattern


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
