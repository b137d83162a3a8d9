"""Settings that are not saved yet, kept on the server so that a preview's address need not hold them."""

from datetime import timedelta
from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from events_app.maintenance.scrub import scrubbed
from sessions_app.models import Session
from sharing_app.models import Draft, ShareLink

PREFIX = "draft-"
_LIFETIME = timedelta(days=1)
_DECIDE_WHAT_SHOWS = ("hide_flags", "hidden_strings", "include_comments", "first_step", "last_step", "clip")


def _settings_of(link: ShareLink) -> dict[str, Any]:
    return {name: getattr(link, name) for name in _DECIDE_WHAT_SHOWS}


def name_for(edited: ShareLink, stored: ShareLink | None) -> str:
    """What to give as `?preview=`: the stored link's name if it shows the same, and otherwise a new draft's."""
    if stored and _settings_of(stored) == _settings_of(edited):
        return stored.handle
    Draft.objects.filter(created_at__lt=timezone.now() - _LIFETIME).delete()
    return f"{PREFIX}{Draft.objects.create(session=edited.session, settings=_settings_of(edited)).pk}"


def drafted_link(session: Session, number: int) -> ShareLink | None:
    """Unsaved, and with no key."""
    draft = session.drafts.filter(pk=number, created_at__gte=timezone.now() - _LIFETIME).first()
    return ShareLink(session=session, **draft.settings) if draft else None


@receiver(scrubbed)
def _drop_drafts(session: Session, **kwargs: Any) -> None:
    """Their hidden strings may hold the scrubbed text."""
    session.drafts.all().delete()
