from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.text import get_text_list
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from runreel.schema.hide_flags import HideFlag
from sessions_app.models import Session

# For the API and the dialog alike. A length is counted after trimming.
HIDDEN_STRING_LENGTHS = (2, 500)
MOST_HIDDEN_STRINGS = 200


def default_flags() -> list[str]:
    return [HideFlag.SECRETS.value]


class Mode(models.TextChoices):
    PRIVATE = "private", _("Private")
    SHARED = "shared", _("Shared")
    PUBLIC = "public", _("Public")


class ShareLink(models.Model):
    """A session's main link carries its share mode. Any other link is `shared` until revoked, which deletes it."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="links")
    is_main = models.BooleanField(default=False)
    mode = models.CharField(_("mode"), max_length=8, choices=Mode, default=Mode.PRIVATE)
    label = models.CharField(_("label"), max_length=100, blank=True)
    key = models.CharField(max_length=40, blank=True)
    # The names of its `HideFlag`s. A list, so that a new flag needs no migration.
    hide_flags = models.JSONField(default=default_flags, blank=True)
    hidden_strings = models.JSONField(default=list, blank=True)
    include_comments = models.BooleanField(default=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    first_step = models.PositiveIntegerField(null=True, blank=True)
    last_step = models.PositiveIntegerField(null=True, blank=True)
    # A `Clip`, fixed when it is cut, so that late events cannot shift it onto other steps.
    clip = models.JSONField(null=True, blank=True)
    views = models.PositiveBigIntegerField(_("views"), default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name, verbose_name_plural = _("live link"), _("live links")
        constraints = [
            models.UniqueConstraint(fields=["session"], condition=models.Q(is_main=True), name="one_main_link")
        ]
        indexes = [models.Index(fields=["mode"], name="link_mode")]

    def __str__(self) -> str:
        return self.label or str(_("Main link") if self.is_main else _("Clip") if self.clip else _("Link"))

    @property
    def handle(self) -> str:
        """Its name in the dialog's forms and in a preview's address. The main link has one before it is saved."""
        return "main" if self.is_main else str(self.pk)

    @property
    def is_live(self) -> bool:
        return self.path is not None and not self.has_expired

    @property
    def expiry_in_words(self) -> str:
        if not self.expires_at:
            return ""
        return f"{timezone.localtime(self.expires_at):%Y-%m-%d %H:%M} {timezone.get_current_timezone_name()}"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def flags(self) -> dict[HideFlag, bool]:
        return {flag: flag in self.hide_flags for flag in HideFlag}

    @property
    def hides(self) -> list[str]:
        return [gettext(flag.noun) for flag in HideFlag if flag in self.hide_flags]

    @property
    def hidden_in_words(self) -> str:
        count = len(self.hidden_strings)
        strings = [ngettext("%d listed string", "%d listed strings", count) % count] if count else []
        return str(get_text_list([*self.hides, *strings], gettext("and"))) or gettext("nothing")

    @property
    def path(self) -> str | None:
        if not (self.key or self.mode == Mode.PUBLIC):
            return None
        return reverse("share", args=[self.session_id]) + (f"?key={self.key}" if self.key else "")


class Draft(models.Model):
    """A link's unsaved settings, for a member to preview. It opens nothing to anyone else."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="drafts")
    settings = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Draft {self.pk}"


class SharingChange(models.Model):
    """Who changed a session's sharing, and how. It never holds a key or a hidden string."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="sharing_changes")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # Kept as text, so that it outlives the account.
    author = models.CharField(_("author"), max_length=250)
    description = models.TextField(_("description"))
    at = models.DateTimeField(_("time"), default=timezone.now)
    # Stands for the dialog's form that made this change, so that sending it again changes nothing.
    form_digest = models.CharField(max_length=40, blank=True, default="")

    class Meta:
        ordering = ["-at", "-pk"]
        verbose_name, verbose_name_plural = _("sharing change"), _("sharing changes")

    def __str__(self) -> str:
        return self.description


class GalleryEntry(models.Model):
    """A public session as its flags show it. When they change it loses its link, and another is made."""

    link = models.OneToOneField(ShareLink, models.SET_NULL, null=True, related_name="gallery_entry")
    title = models.TextField()
    folded_title = models.TextField()
    summary = models.JSONField(default=dict)
    indexed_seq = models.IntegerField(default=-1)

    def __str__(self) -> str:
        return self.title


class GalleryText(models.Model):
    """The projected words of one event or stream, which is all that outsiders can search."""

    entry = models.ForeignKey(GalleryEntry, models.CASCADE, related_name="texts")
    seq = models.IntegerField()
    text = models.TextField()
    folded = models.TextField()

    def __str__(self) -> str:
        return self.text[:50]
