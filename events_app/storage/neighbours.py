"""The chunks next to those that were read, without which a secret that straddles two pages would be seen in neither."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from django.db.models import Q

from events_app.models import Event
from events_app.storage.log import REPLAY_ORDER, fill_in, from_position, stored_events, up_to_position
from events_app.storage.long_rows import along, long_among
from runreel.analysis.pairing import PlacedEvent
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, Position, pieces_of, position
from sessions_app.models import Session

STREAMED_TYPES = (EventType.TERMINAL_UPDATE, EventType.CHAT_DELTA)
_IS_CHUNK = Q(type__in=STREAMED_TYPES)
_FIRST_READ = 16
_LARGEST_READ = 256
# A stream of nothing but empty chunks is not followed for ever.
_MOST_NEIGHBOURS = 30_000


class Stretch(NamedTuple):
    """Chunks that follow one another in one stream, in replay order."""

    before: list[EventData]
    chunks: list[EventData]
    after: list[EventData]


class Neighbours:
    """Looks up the order of a page's short streams in one query, and of a long one only around the page."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._events = Event.objects.filter(session=session)
        self._long: set[int] = set()

    def stretches(self, page: Iterable[PlacedEvent], reach: int) -> Iterator[Stretch]:
        """The page's own chunks, with at least `reach` characters of their stream on either side, where it has them."""
        by_row = defaultdict(list)
        for event, place in page:
            if pieces_of(event):
                by_row[place.row].append(event)
        self._long |= long_among(self._session, by_row.keys() - self._long)
        orders = self._orders(by_row.keys() - self._long)
        for row, chunks in by_row.items():
            chunks.sort(key=position)
            order = self._order_across(row, chunks) if row in self._long else orders[row]
            for first, run in _runs(chunks, order):
                earlier: Iterator[Position] = (order[at] for at in range(first - 1, -1, -1))
                later: Iterator[Position] = (order[at] for at in range(first + len(run), len(order)))
                if row in self._long:
                    earlier = chain(earlier, self._beyond(row, position(chunks[0]), -1))
                    later = chain(later, self._beyond(row, position(chunks[-1]), 1))
                yield Stretch(self._read(earlier, reach)[::-1], run, self._read(later, reach))

    def _orders(self, rows: set[int]) -> dict[int, list[Position]]:
        orders = defaultdict(list)
        if rows:
            for row, timestamp, seq in sorted(
                self._events.filter(_IS_CHUNK, row__in=rows).values_list("row", *REPLAY_ORDER)
            ):
                orders[row].append((timestamp, seq))
        return orders

    def _order_across(self, row: int, chunks: Sequence[EventData]) -> list[Position]:
        across = from_position(position(chunks[0])) & up_to_position(position(chunks[-1]))
        return sorted(self._events.filter(along(row, _IS_CHUNK), across).values_list(*REPLAY_ORDER))

    def _beyond(self, row: int, edge: Position, step: int) -> Iterator[Position]:
        """Forwards from a position if `step` is 1, and backwards if it is -1."""
        bound, order = (from_position, REPLAY_ORDER) if step > 0 else (up_to_position, ("-timestamp", "-seq"))
        while True:
            chunks = self._events.filter(along(row, _IS_CHUNK), bound((edge[0], edge[1] + step))).order_by(*order)
            found = list(chunks.values_list(*REPLAY_ORDER)[:_LARGEST_READ])
            yield from found
            if len(found) < _LARGEST_READ:
                return
            edge = found[-1]

    def _read(self, outwards: Iterator[Position], reach: int) -> list[EventData]:
        found: list[EventData] = []
        count = _FIRST_READ
        while reach > 0 and len(found) < _MOST_NEIGHBOURS:
            if not (seqs := [seq for _, seq in islice(outwards, count)]):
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
