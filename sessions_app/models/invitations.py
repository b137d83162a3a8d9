"""Invitations to a project."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from sessions_app.models.projects import Project, Role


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
