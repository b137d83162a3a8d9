"""Reads a session one row at a time. The columns say which events make up each row, before any payload is read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice, tee

from django.db.models import F, Q

from events_app.db.streaming import streamed
from events_app.reading.replay import Replay
from events_app.storage.log import REPLAY_ORDER
from events_app.storage.long_rows import LONG_ROW
from runreel.analysis.pairing import CHUNK, PlacedEvent
from runreel.analysis.rows import Row
from runreel.schema.events import Position, position
from runreel.schema.values import as_text

WITHOUT_OUTPUT = ~Q(phase=CHUNK)
_ROWS_A_QUERY = 500
_EVENTS_A_QUERY = 2000
# As a plain column, it would tempt the planner to walk the whole session for the sake of its order.
SORTED_AFTERWARDS = (F("timestamp") + 0, "seq")


@dataclass(slots=True)
class Outline:
    row: int
    lane: int = 0
    # In replay order.
    seqs: list[int] = field(default_factory=list)
    last: Position = (0, 0)
    # Those of them that are not terminal output.
    others: list[int] = field(default_factory=list)
    lacks_output: bool = False

    def without_long_output(self) -> "Outline":
        """For a reader that takes output from `output_of`, and so would read a long one twice."""
        is_long = self.others and len(self.seqs) - len(self.others) > LONG_ROW
        return replace(self, seqs=self.others, lacks_output=True) if is_long else self


def outlines(replay: Replay, rows: Iterable[int], *conditions: Q) -> Iterator[Outline]:
    """For each of these rows in turn, its events that meet the conditions."""
    remaining = iter(rows)
    while some := list(islice(remaining, _ROWS_A_QUERY)):
        found = {row: Outline(row) for row in some}
        events = replay.events().filter(*conditions, row__in=found).order_by(*SORTED_AFTERWARDS)
        with streamed(events.values_list("row", "lane", "phase", *REPLAY_ORDER), _EVENTS_A_QUERY) as columns:
            for row, lane, phase, timestamp, seq in columns:
                outline = found[row]
                outline.seqs.append(seq)
                if phase != CHUNK:
                    outline.others.append(seq)
                outline.lane, outline.last = lane or outline.lane, (timestamp, seq)
        yield from (found[row] for row in some)


def every_outline(replay: Replay, *conditions: Q) -> Iterator[Outline]:
    """Of the events that meet the conditions, in the order in which their rows began."""
    start = None
    # Rows that were given out, and have events further on.
    unfinished: dict[int, Position] = {}
    while window := list(replay.between(start).filter(*conditions).values_list("row", *REPLAY_ORDER)[:_EVENTS_A_QUERY]):
        end = window[-1][1:]
        new = dict.fromkeys(row for row, _, _ in window if row not in unfinished)
        unfinished = {row: last for row, last in unfinished.items() if last > end}
        for outline in outlines(replay, new, *conditions):
            if outline.last > end:
                unfinished[outline.row] = outline.last
            yield outline
        start = (end[0], end[1] + 1)


def events_by_row(
    replay: Replay, wanted: Iterable[Outline], whole: bool = False, inputs: bool = False
) -> Iterator[tuple[Outline, Iterator[PlacedEvent]]]:
    """Many rows share a query, so take all of one row's events before the next row."""
    wanted, ahead = tee(wanted)
    events = replay.each(chain.from_iterable(outline.seqs for outline in ahead), whole, inputs)
    return ((outline, islice(events, len(outline.seqs))) for outline in wanted)


def read_rows(replay: Replay, wanted: Iterable[Outline], whole: bool = False, inputs: bool = False) -> Iterator[Row]:
    for outline, events in events_by_row(replay, wanted, whole, inputs):
        if not outline.seqs:
            raise replay.gone()
        first = next(events)
        row = Row(first.place, position(first.event))
        row.is_output_cut = outline.lacks_output
        for event, place in chain([first], events):
            row.add(event, place, position(event))
        yield row


def output_of(replay: Replay, row: Row) -> Iterator[str]:
    """All that a row streamed to a terminal, in pieces. It is read again if the row does not hold it all."""
    if not row.is_output_cut:
        yield row.output
        return
    chunks = replay.events().filter(row=row.place.row, phase=CHUNK).order_by(*SORTED_AFTERWARDS)
    # A revision takes the place of what it revises.
    with streamed(chunks.values_list("id_hash", "seq"), _EVENTS_A_QUERY) as columns:
        current = list(dict(columns).values())
    yield from (as_text(event.get("content")) for event, _ in replay.each(current, whole=True))
