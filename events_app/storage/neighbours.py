"""The chunks next to those that were read, without which a secret that straddles two pages would be seen in neither."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from events_app.models import Event
from events_app.storage.log import REPLAY_ORDER, fill_in, stored_events
from runreel.analysis.pairing import PlacedEvent
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, Position, pieces_of, position
from sessions_app.models import Session

STREAMED_TYPES = (EventType.TERMINAL_UPDATE, EventType.CHAT_DELTA)
_FIRST_READ = 4
_LARGEST_READ = 1024
# A stream of nothing but empty chunks is not followed for ever.
_MOST_NEIGHBOURS = 30_000


class Stretch(NamedTuple):
    """Chunks that follow one another in one stream, in replay order."""

    before: list[EventData]
    chunks: list[EventData]
    after: list[EventData]


class Neighbours:
    """Remembers each stream's order, so that reading a session page by page takes no longer than its length."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._events = Event.objects.filter(session=session)
        self._orders: dict[int, list[Position]] = {}

    def stretches(self, page: Iterable[PlacedEvent], reach: int) -> Iterator[Stretch]:
        """The page's own chunks, with at least `reach` characters of their stream on either side, where it has them."""
        by_row = defaultdict(list)
        for event, place in page:
            if pieces_of(event):
                by_row[place.row].append(event)
        self._learn(by_row.keys())
        for row, chunks in by_row.items():
            order = self._orders[row]
            for first, run in _runs(sorted(chunks, key=position), order):
                earlier = (order[at] for at in range(first - 1, -1, -1))
                later = (order[at] for at in range(first + len(run), len(order)))
                yield Stretch(self._read(earlier, reach)[::-1], run, self._read(later, reach))

    def _learn(self, rows: Iterable[int]) -> None:
        # Only the last page's are kept, since a long stream is on every page that it crosses.
        self._orders = {row: self._orders.get(row, []) for row in rows}
        if unknown := [row for row, order in self._orders.items() if not order]:
            chunks = self._events.filter(row__in=unknown, type__in=STREAMED_TYPES)
            for row, timestamp, seq in sorted(chunks.values_list("row", *REPLAY_ORDER)):
                self._orders[row].append((timestamp, seq))

    def _read(self, outwards: Iterator[Position], reach: int) -> list[EventData]:
        found: list[EventData] = []
        count = _FIRST_READ
        while reach > 0 and len(found) < _MOST_NEIGHBOURS:
            if not (seqs := [seq for _, (_, seq) in zip(range(count), outwards, strict=False)]):
                break
            by_seq = {each.event["seq"]: each for each in stored_events(self._events.filter(seq__in=seqs), "")}
            for placed in (by_seq[seq] for seq in seqs if seq in by_seq and reach > 0):
                fill_in(self._session, [placed], whole=True, inputs=False)
                found.append(placed.event)
                reach -= sum(len(holder[field]) for _, holder, field in pieces_of(placed.event))
            count = min(count * 4, _LARGEST_READ)
        return found


def _runs(chunks: Sequence[EventData], order: list[Position]) -> list[tuple[int, list[EventData]]]:
    """Those chunks that are next to each other in the stream, each run with its place there."""
    runs: list[tuple[int, list[EventData]]] = []
    for chunk in chunks:
        at = bisect_left(order, position(chunk))
        if runs and runs[-1][0] + len(runs[-1][1]) == at:
            runs[-1][1].append(chunk)
        else:
            runs.append((at, [chunk]))
    return runs
