"""A log is a tree: a `branch` event says that its lane goes on from an earlier event, and undoes what came since."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable
from copy import copy
from typing import NamedTuple

from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.rows import NEVER, Row
from runreel.schema.event_types import RowKind
from runreel.schema.events import Position, position
from runreel.schema.values import as_text

START: Position = (-(2**63), 0)
_NO_LANE = -1


class Branch(NamedTuple):
    lane: int
    at: Position
    # Of the last event that it keeps.
    after: Position


def branches_among(events: Iterable[PlacedEvent], first_with_id: Callable[[str], Position | None]) -> list[Branch]:
    """One that names no earlier event undoes nothing."""
    found = []
    for event, place in events:
        if place.kind == RowKind.BRANCH:
            after = START if event.get("after") is None else first_with_id(as_text(event["after"]))
            if after is not None and after < position(event):
                found.append(Branch(place.lane, position(event), after))
    return found


def branches_in(events: list[PlacedEvent]) -> list[Branch]:
    """For a whole log, in replay order."""
    return branches_among(events, {event["id"]: position(event) for event, _ in reversed(events)}.get)


class Path:
    """The stretches of one lane that lead to a cut, and on from it as far as the next branch."""

    def __init__(self, branches: Iterable[Branch], lane: int, cut: Position = NEVER) -> None:
        self._lane = lane
        own = sorted(branch for branch in branches if branch.lane == lane)
        end = next(((at[0], at[1] - 1) for _, at, _ in own if at > cut), NEVER)
        stretches = []
        for branch in reversed(own):
            if branch.at <= end:
                stretches.append((branch.at, end))
                end = branch.after
        self._stretches = [(START, end), *reversed(stretches)]

    def holds(self, at: Position) -> bool:
        return at <= self._stretches[bisect_right(self._stretches, (at, NEVER)) - 1][1]

    def holds_row(self, row: Row) -> bool:
        """A row stands or falls whole, by where it began."""
        return row.place.lane != self._lane or self.holds(row.first)

    def set_aside(self, row: Row) -> Row:
        """An undone row as another agent's, since later model calls may still refer to its tools and messages."""
        if not self.holds_row(row):
            row = copy(row)
            row.place = row.place._replace(lane=_NO_LANE)
        return row


class UndoneRows:
    """What branches leave off the path to a run's end. `start_of` gives a row's lane and where it began."""

    def __init__(self, branches: Collection[Branch], start_of: Callable[[int], tuple[int, Position] | None]) -> None:
        self._paths = {lane: Path(branches, lane) for lane in {branch.lane for branch in branches}}
        self._start_of = start_of
        self._lanes = {0: False}

    def holds(self, lane: int, began: Position) -> bool:
        """For a row. A subagent's work is undone with the call that started it."""
        if not self._paths:
            return False
        return (lane in self._paths and not self._paths[lane].holds(began)) or self._holds_lane(lane)

    def _holds_lane(self, lane: int) -> bool:
        if lane not in self._lanes:
            # Set first, since calls can name each other as parents.
            self._lanes[lane] = False
            if start := self._start_of(lane):
                self._lanes[lane] = self.holds(*start)
        return self._lanes[lane]
