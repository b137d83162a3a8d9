"""The public gallery, which knows only what each public session's flags leave visible."""

import logging
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from events_app.reading.find import passages
from events_app.reading.replay import Replay
from events_app.search.snippets import Snippet, snippet_of
from events_app.storage.neighbours import STREAMED_TYPES
from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.passages import Passage, tail_of
from runreel.errors import Unavailable
from runreel.schema.matching import Text
from sessions_app.models import Session
from sessions_app.writing import delete_in_pieces, write_transaction
from sharing_app.access import live_links, replay_of
from sharing_app.models import GalleryEntry, GalleryText, Mode, ShareLink

logger = logging.getLogger(__name__)

_EVENTS_A_ROUND = 500
_LINKS_A_ROUND = 20
_MOST_TEXT = 1_000_000
_EARLIER_CHUNKS = 600


def _public_links() -> QuerySet[ShareLink]:
    return live_links().filter(mode=Mode.PUBLIC, session__scrub_lease=None).select_related("session__project")


def catch_up(session: Session | None = None) -> bool:
    """Add some of what is waiting, for one session or any, and say whether there was any."""
    behind = _public_links().filter(Q(gallery_entry=None) | Q(gallery_entry__indexed_seq__lt=F("session__last_seq")))
    _remove_entries_taken_down()
    has_added = False
    for link in list((behind.filter(session=session) if session else behind)[:_LINKS_A_ROUND]):
        try:
            _add_next_events(link)
            has_added = True
        except Unavailable:
            logger.warning("Session %s waits for its files before it is listed. The others go on.", link.session_id)
    return has_added


def _remove_entries_taken_down() -> None:
    for entry in GalleryEntry.objects.filter(link=None).only("pk"):
        delete_in_pieces(entry.texts.all())
        delete_in_pieces(GalleryEntry.objects.filter(pk=entry.pk))


def relist(session: Session, **kwargs: Any) -> None:
    """Within a write transaction: take the session's entry down, and make it again afterwards if it is public."""
    GalleryEntry.objects.filter(link__session=session).update(link=None)
    transaction.on_commit(lambda: catch_up(session), robust=True)


def _add_next_events(link: ShareLink) -> None:
    replay = replay_of(link)
    entry = GalleryEntry.objects.filter(link=link).first() or GalleryEntry(link=link)
    following = replay.events().filter(seq__gt=entry.indexed_seq).order_by("seq")
    page, _ = replay.read_page(following, _EVENTS_A_ROUND, whole=True)
    texts = [_text_of(passage) for passage in passages([_earlier_chunks(replay, page) + page]) if passage.text]
    summary = replay.summary()
    with write_transaction():
        # Under the session's lock, nothing can change between this check and storing the text.
        list(Session.objects.select_for_update().filter(pk=link.session_id).values("pk"))
        now = _public_links().filter(pk=link.pk).first()
        stored = GalleryEntry.objects.filter(link=link).values_list("pk", "indexed_seq").first()
        if not (now and _state_of(now) == _state_of(link) and (stored or (None, -1)) == (entry.pk, entry.indexed_seq)):
            return
        entry.summary, entry.title, entry.folded_title = summary, summary["title"], Text(summary["title"]).folded
        entry.indexed_seq = page[-1].event["seq"] if page else link.session.last_seq
        entry.save()
        for text in texts:
            text.entry = entry
        GalleryText.objects.bulk_create(texts)


def _state_of(link: ShareLink) -> tuple[str, str]:
    return replay_of(link).version, link.session.title


def _earlier_chunks(replay: Replay, page: list[PlacedEvent]) -> list[PlacedEvent]:
    """The end of each stream that goes on in this page."""
    if not (rows := {place.row for event, place in page if event["type"] in STREAMED_TYPES}):
        return []
    earlier = replay.events().filter(seq__lt=page[0].event["seq"], type__in=STREAMED_TYPES)
    found = []
    for row in earlier.filter(row__in=rows).values_list("row", flat=True).distinct():
        chunks = replay.read_page(earlier.filter(row=row).order_by("-pk"), _EARLIER_CHUNKS, whole=True)[0][::-1]
        found += chunks[tail_of([event for event, _ in chunks]) :]
    return found


def _text_of(passage: Passage) -> GalleryText:
    text = passage.text[:_MOST_TEXT]
    return GalleryText(seq=passage.seqs[-1], text=text, folded=Text(text).folded)


def entries(terms: list[str]) -> QuerySet[GalleryEntry]:
    """The sessions that hold every term, each in any of their events."""
    listed = GalleryEntry.objects.filter(link__in=_public_links()).select_related("link__session")
    for term in terms:
        texts = GalleryText.objects.filter(folded__contains=term, entry=OuterRef("pk"))
        listed = listed.filter(Q(folded_title__contains=term) | Exists(texts))
    return listed.order_by("-link__session__created_at", "pk")


def first_hits(page: list[GalleryEntry], terms: list[str]) -> dict[int, tuple[int, Snippet]]:
    """By entry: the seq and snippet of its first text that holds every term or, failing that, the longest."""
    if not terms:
        return {}
    texts = GalleryText.objects.filter(entry__in=page, folded__contains=max(terms, key=len))
    with_all = Min("pk", filter=Q(*(Q(folded__contains=term) for term in terms)))
    firsts = texts.values("entry").annotate(first=Coalesce(with_all, Min("pk"))).values("first")
    hits = GalleryText.objects.filter(pk__in=firsts).defer("folded")
    return {hit.entry_id: (hit.seq, snippet_of(hit.text, terms)) for hit in hits}
