"""This app's part in merging one session into another: no link shows more than it did."""

from typing import Any

from events_app.db import calls
from events_app.models import Step
from runreel.analysis import clips
from runreel.schema.events import Position
from sessions_app.audit_words import Source
from sessions_app.models import Session
from sharing_app import gallery, links
from sharing_app.access import live_links, main_link
from sharing_app.clips import clip_of
from sharing_app.models import Mode, ShareLink, SharingChange


def move_links(source: Session, target: Session, positions: dict[int, Position], **kwargs: Any) -> None:
    """A link with a key goes on as a clip of the events that it showed. Any other ends."""
    main = main_link(target)
    source.sharing_changes.update(session=target)
    for link in live_links().filter(session=source):
        clip = clip_of(link)
        shown = [now for seq, now in positions.items() if not clip or any(a <= seq <= b for a, b in clip.runs)]
        # A public session can have no narrower link, and a clip cannot be public.
        goes_on = bool(shown and link.key) and main.mode != Mode.PUBLIC
        what = f"{links.logged_name(link)} of the merged session {source.pk}: {'now a clip' if goes_on else 'ended'}"
        SharingChange.objects.create(session=target, author="merge", description=what)
        links.audit_change(source, link, Source.MERGE, f"now a clip of {target.pk}" if goes_on else "ended")
        if goes_on:
            _make_clip(link, target, shown)
            main.mode = Mode.SHARED
            main.save()
    gallery.relist(target)


def _make_clip(link: ShareLink, target: Session, shown: list[Position]) -> None:
    seqs = {seq for _, seq in shown}
    counted = (call for call in calls.load(Step, target) if not call.heading)
    steps = [number for number, call in enumerate(counted, 1) if call.seq in seqs]
    link.session, link.is_main, link.clip = target, False, clips.clip_of(set(shown))._asdict()
    link.first_step, link.last_step = min(steps, default=None), max(steps, default=None)
    link.save()
