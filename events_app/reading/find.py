"""What a session says, as its audience may read it, and finding words in that."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy

from django.db.models import Q

from events_app.db.conditions import may_hold_word
from events_app.reading.replay import Replay
from events_app.storage.neighbours import STREAMED_TYPES
from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.passages import Passage, event_passage, stream_passage, tail_of
from runreel.schema.events import EventData, pieces_of
from runreel.schema.matching import Text, fold

MAX_HITS = 500
_STREAMS_CARRIED = 200
_LONGEST_CARRIED = 16_000


def passages(pages: Iterable[list[PlacedEvent]]) -> Iterator[Passage]:
    """Each event alone, but each stream's chunks joined. A stream that goes on repeats its last words."""
    tails: dict[int, list[EventData]] = {}
    for page in pages:
        streams = defaultdict(list)
        for event, place in page:
            if pieces_of(event):
                streams[place.row].append(event)
            else:
                yield event_passage(event)
        for row, chunks in streams.items():
            chunks = tails.pop(row, []) + chunks
            yield stream_passage(chunks)
            tails[row] = [*map(_ending, chunks[tail_of(chunks) :])]
        tails = dict(list(tails.items())[-_STREAMS_CARRIED:])


def _ending(chunk: EventData) -> EventData:
    if all(len(holder[field]) <= _LONGEST_CARRIED for _, holder, field in pieces_of(chunk)):
        return chunk
    for _, holder, field in pieces_of(copy := deepcopy(chunk)):
        holder[field] = holder[field][-_LONGEST_CARRIED:]
    return copy


def find(replay: Replay, query: str) -> list[int]:
    """The seqs, in replay order, of the first events at which this text is on show."""
    phrase, conditions = fold(query), []
    # An outsider's search never touches unprojected text, not even to narrow it down.
    if replay.audience.is_member and (word := max(re.findall("[a-z0-9]+", phrase), key=len, default="")):
        conditions.append(Q(type__in=STREAMED_TYPES) | may_hold_word(word))
    hits: set[int] = set()
    times: dict[int, int] = {}

    def pages() -> Iterator[list[PlacedEvent]]:
        for page in replay.pages(*conditions, size=2000, whole=True):
            yield page
            times.update((event["seq"], event["timestamp"]) for event, _ in page if event["seq"] in hits)
            if len(hits) >= MAX_HITS:
                return

    for passage in passages(pages()) if phrase.strip() else ():
        if (text := Text(passage.text)).holds(phrase):
            hits.update(
                [passage.seq_at(end) for _, end in text.places_of(phrase)] if len(passage.seqs) > 1 else passage.seqs
            )
    return sorted(times, key=lambda seq: (times[seq], seq))[:MAX_HITS]
