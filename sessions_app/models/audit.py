"""The audit log, which can only be added to."""

from typing import Any, NoReturn

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from runreel.errors import NotAllowed
from sessions_app.models.projects import Project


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
