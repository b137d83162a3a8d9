"""What the word index holds of a range of a session's events."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from events_app.db.word_index import Document
from events_app.models import Event, IndexedPassage
from events_app.search.words import document_of
from events_app.storage import long_values
from events_app.storage.log import fill_in, stored_events
from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.passages import Passage, event_passage, event_text, readable, stream_passage, tail_of
from runreel.schema.events import EventData, pieces_of, plain
from sessions_app.models import Session

MOST_TEXT = 1_000_000
# A stream's document is made again as it grows, until it has this many chunks or characters. Then another begins.
_STRETCH_CHUNKS, _STRETCH_LENGTH = 2000, 100_000


@dataclass
class Changes:
    added: list[Document] = field(default_factory=list)
    removed: list[Document] = field(default_factory=list)
    passages: list[IndexedPassage] = field(default_factory=list)


def is_simple(event: EventData) -> bool:
    """Whether its words can always be made again from its row alone."""
    return long_values.FIELD not in event and not pieces_of(event)


def words_of(text: str) -> str:
    """SQLite removes a document by these, so a change to them needs a migration that empties the index."""
    return document_of(readable(text[:MOST_TEXT]))


def changes_for(session: Session, page: Sequence[PlacedEvent], ids: dict[int, int]) -> Changes:
    """`page` is what follows the last indexed event, by seq, and `ids` has each seq's primary key."""
    changes, streams = Changes(), defaultdict(list)
    for placed in page:
        seq = placed.event["seq"]
        if is_simple(placed.event):
            changes.added.append((ids[seq], words_of(event_text(placed.event))))
        elif pieces_of(placed.event):
            streams[placed.place.row].append(placed)
        else:
            _add(changes, IndexedPassage(session=session, event_id=ids[seq], seq=seq), [placed])
    earlier = IndexedPassage.objects.filter(session=session, row__in=streams).order_by("seq") if streams else ()
    latest = {passage.row: passage for passage in earlier}
    for row, chunks in streams.items():
        _add_chunks(changes, session, latest.get(row), chunks, ids)
    return changes


def _add_chunks(
    changes: Changes, session: Session, passage: IndexedPassage | None, new: list[PlacedEvent], ids: dict[int, int]
) -> None:
    chunks = events_of(session, passage) if passage else []
    own = [chunk for chunk in chunks if passage and chunk.event["seq"] >= passage.seq]
    count, length = len(own), sum(map(_length_of, own))
    if passage:
        changes.removed.append(document_as_indexed(session, passage, chunks))
    for chunk in new:
        if passage is None or count >= _STRETCH_CHUNKS or length >= _STRETCH_LENGTH:
            if passage:
                _add(changes, passage, chunks)
            # It takes in the end of the last, so that a phrase across the join is found.
            chunks = chunks[tail_of([event for event, _ in chunks]) :]
            seq, count, length = chunk.event["seq"], 0, 0
            passage = IndexedPassage(session=session, event_id=ids[seq], seq=seq, row=chunk.place.row)
        chunks.append(chunk)
        count, length = count + 1, length + _length_of(chunk)
    assert passage
    _add(changes, passage, chunks)


def _length_of(chunk: PlacedEvent) -> int:
    own = sum(len(holder[name]) for _, holder, name in pieces_of(chunk.event))
    return own + long_values.length_of(plain(chunk.event))


def _add(changes: Changes, passage: IndexedPassage, events: list[PlacedEvent]) -> None:
    passage.seqs = [event["seq"] for event, _ in events]
    words = words_of(text_of(passage.session, events).text)
    passage.words = words if any(long_values.FIELD in event for event, _ in events) else None
    changes.added.append((passage.event_id, words))
    changes.passages.append(passage)


def events_of(session: Session, passage: IndexedPassage) -> list[PlacedEvent]:
    passage.session = session
    return stored_events(Event.objects.filter(session=session, seq__in=passage.seqs).order_by("seq"), "")


def text_of(session: Session, events: list[PlacedEvent]) -> Passage:
    """Of one event, or of some chunks of a stream, with long values whole. The events stay as they are."""
    whole = [copy.deepcopy(placed) if long_values.FIELD in placed.event else placed for placed in events]
    fill_in(session, whole, whole=True, inputs=False)
    first = whole[0].event
    return stream_passage(event for event, _ in whole) if pieces_of(first) else event_passage(first)


def document_as_indexed(session: Session, passage: IndexedPassage, events: list[PlacedEvent] | None = None) -> Document:
    if passage.words is not None:
        return passage.event_id, passage.words
    return passage.event_id, words_of(text_of(session, events or events_of(session, passage)).text)
