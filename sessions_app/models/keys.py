"""API keys."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _
from rest_framework_api_key.models import AbstractAPIKey

from sessions_app.models.projects import Project

SCOPES = ("write", "read", "share")
# Lets redaction, ours and other people's, recognise a leaked key.
KEY_MARK = "rr_"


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
