"""The public gallery, which knows only what each public session's flags leave visible."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, F, Min, OuterRef, Q, QuerySet

from events_app.reading.find import searchable_text
from events_app.search.snippets import Snippet, snippet_of
from sessions_app.models import Session
from sessions_app.writing import lock, write_transaction
from sharing_app.access import live_links, replay_of
from sharing_app.models import GalleryEntry, GalleryText, Mode, ShareLink

_EVENTS_A_ROUND = 500
_MOST_TEXT = 20_000


def _public_links() -> QuerySet[ShareLink]:
    return live_links().filter(mode=Mode.PUBLIC)


def catch_up(session: Session | None = None) -> bool:
    """Add some of what is waiting, for one session or any, and say whether there was any."""
    behind = _public_links().filter(Q(gallery_entry=None) | Q(gallery_entry__indexed_seq__lt=F("session__last_seq")))
    waiting = list((behind.filter(session=session) if session else behind).select_related("session__project")[:20])
    for candidate in waiting:
        with write_transaction():
            # Under the session's lock, the flags cannot change between reading the text and storing it.
            lock(candidate.session)
            for link in behind.filter(pk=candidate.pk).select_related("session__project"):
                _add_next_events(link)
    return bool(waiting)


def relist(session: Session, **kwargs: Any) -> None:
    """Within a write transaction: drop the session's entry, and make it again afterwards if it is public."""
    GalleryEntry.objects.filter(link__session=session).delete()
    transaction.on_commit(lambda: catch_up(session), robust=True)


def _add_next_events(link: ShareLink) -> None:
    replay = replay_of(link)
    entry, _ = GalleryEntry.objects.get_or_create(link=link)
    last = min(link.session.last_seq, entry.indexed_seq + _EVENTS_A_ROUND)
    entries = replay.read(replay.events().filter(seq__gt=entry.indexed_seq, seq__lte=last))
    texts = [
        GalleryText(entry=entry, seq=event["seq"], text=searchable_text(event)[:_MOST_TEXT]) for event, _ in entries
    ]
    GalleryText.objects.bulk_create(text for text in texts if text.text)
    entry.summary = replay.summary()
    entry.title, entry.indexed_seq = entry.summary["title"], last
    entry.save()


def _holding_all(field: str, terms: list[str]) -> Q:
    return Q(*((f"{field}__icontains", term) for term in terms))


def entries(terms: list[str]) -> QuerySet[GalleryEntry]:
    listed = GalleryEntry.objects.filter(link__in=_public_links()).select_related("link__session")
    if terms:
        texts = GalleryText.objects.filter(_holding_all("text", terms), entry=OuterRef("pk"))
        listed = listed.filter(_holding_all("title", terms) | Exists(texts))
    return listed.order_by("-link__session__created_at", "pk")


def first_hits(page: list[GalleryEntry], terms: list[str]) -> dict[int, tuple[int, Snippet | None]]:
    """The seq and snippet of each entry's first match, by the entry's key."""
    texts = GalleryText.objects.filter(_holding_all("text", terms), entry__in=page if terms else [])
    firsts = texts.values("entry").annotate(first=Min("pk")).values("first")
    return {hit.entry_id: (hit.seq, snippet_of(hit.text, terms)) for hit in GalleryText.objects.filter(pk__in=firsts)}
