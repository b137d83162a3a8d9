"""Which events a range of steps takes in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from runreel.analysis.headings import NO_HEADINGS, Headings, agent_lane
from runreel.schema.events import Position
from runreel.schema.tool_kinds import TOOL_KINDS


class Step(NamedTuple):
    position: Position
    row: int
    lane: int


class Placed(NamedTuple):
    position: Position
    row: int
    lane: int
    kind: str


class Clip(NamedTuple):
    """A fixed set of events, so that nothing which arrives later, or is paired anew, can add to it."""

    first: Position
    last: Position
    # Runs of seqs, each with its first and its last.
    runs: tuple[tuple[int, int], ...]


def events_of(
    steps: Sequence[Step], first: int, last: int, events: Sequence[Placed], headings: Headings = NO_HEADINGS
) -> list[Position]:
    """Steps `first` to `last`, counted from 1, with their subagents' work and the messages between them."""
    under = {step.row: step.lane for step in steps if step.lane in headings}
    steps = [step._replace(lane=agent_lane(step.lane, headings)) for step in steps]
    chosen = steps[first - 1 : last]
    rows = _with_descendants({step.row for step in chosen}, steps)
    # A heading tells of all its steps, so it comes only with all of them.
    rows |= set(under.values()) - {heading for row, heading in under.items() if row not in rows}
    lanes = {step.lane for step in chosen}
    # What is said after the last step ends, or the next begins, is about later steps, even if a chosen one runs on.
    ends = [max(event.position for event in events if event.row == chosen[-1].row)]
    ends += [step.position for step in steps[last:] if step.lane in lanes and step.row not in rows][:1]
    start, end = chosen[0].position, min(ends)
    return [
        event.position
        for event in events
        if event.row in rows
        or event.lane in rows
        or (event.kind not in TOOL_KINDS and event.lane in lanes and start <= event.position <= end)
    ]


def _with_descendants(rows: set[int], steps: Sequence[Step]) -> set[int]:
    children = defaultdict(list)
    for step in steps:
        children[step.lane].append(step.row)
    found = list(rows)
    for row in found:
        found += children.pop(row, ())
    return set(found)


def clip_of(positions: Iterable[Position]) -> Clip:
    ordered = sorted(positions)
    runs: list[tuple[int, int]] = []
    for seq in sorted(seq for _, seq in ordered):
        runs.append((runs.pop()[0] if runs and runs[-1][1] == seq - 1 else seq, seq))
    return Clip(ordered[0], ordered[-1], tuple(runs))
