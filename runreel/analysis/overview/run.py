"""What an overview is made from: a run's figures, and a way to read the few words that it quotes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from runreel.analysis.calls import Call
from runreel.analysis.findings import Finding
from runreel.analysis.headings import Headings, agent_lane
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.event_types import RowKind
from runreel.schema.events import EventData, Position

# The rows whose events are marks.
MARKED = (RowKind.USER, RowKind.ASSISTANT, RowKind.THINKING, RowKind.SYSTEM, RowKind.STATUS, RowKind.BRANCH)


class Mark(NamedTuple):
    """The place of an event that belongs to no call."""

    timestamp: int
    seq: int
    row: int
    lane: int
    kind: str
    phase: str
    folded: bool


@dataclass
class Run:
    # All in replay order. Headings are not among the steps.
    steps: Sequence[Call]
    model_calls: Sequence[Call]
    marks: Sequence[Mark]
    headings: Headings
    findings: Sequence[Finding]
    # The times of its first and last events.
    start: int
    end: int
    is_live: bool
    times_are_estimated: bool
    # The events with these seqs, and the merged events of the calls with these rows, in the order given.
    events: Callable[[Iterable[int]], Iterator[EventData]]
    merged: Callable[[Iterable[int]], Iterator[EventData]]
    # The line that says why the call with this row failed, which may be at the end of a long or a streamed output.
    why_failed: Callable[[int, ToolDetails], str]
    # For a row, by its lane and where it began.
    is_undone: Callable[[int, Position], bool]
    # For text that is put together here, and so may spell what no event does.
    mask: Callable[[str], str] = str

    @cached_property
    def numbers(self) -> dict[int, int]:
        """Of the steps, by row."""
        return {step.row: number for number, step in enumerate(self.steps, 1)}

    def step(self, row: int) -> Call | None:
        return self.steps[self.numbers[row] - 1] if row in self.numbers else None

    @cached_property
    def agents(self) -> dict[int, "Agent"]:
        """By lane."""
        agents: dict[int, Agent] = defaultdict(lambda: Agent([], [], []))
        for step in self.steps:
            agents[agent_lane(step.lane, self.headings) if step.lane else 0].steps.append(step)
        for call in self.model_calls:
            agents[agent_lane(call.lane, self.headings) if call.lane else 0].model_calls.append(call)
        for mark in self.marks:
            agents[agent_lane(mark.lane, self.headings) if mark.lane else 0].marks.append(mark)
        return dict(agents) or {0: Agent([], [], [])}

    @cached_property
    def main_lane(self) -> int:
        """0, unless the log is a subagent's own, or names its main agent too."""
        unparented = sorted((lane for lane in self.agents if lane not in self.numbers), key=bool)
        prompted = (lane for lane in unparented if self.agents[lane].prompts)
        return next(prompted, unparented[0] if unparented else next(iter(self.agents)))

    @cached_property
    def subagents(self) -> list[int]:
        """Their lanes, in the order in which they began."""
        return sorted(self.agents.keys() - {self.main_lane}, key=self.began)

    def began(self, lane: int) -> Position:
        call = self.step(lane)
        return (call.started, call.seq) if call else self.agents[lane].first


@dataclass
class Agent:
    steps: list[Call]
    model_calls: list[Call]
    marks: list[Mark]

    @cached_property
    def prompts(self) -> list[Mark]:
        """The first event of each."""
        said = [mark for mark in self.marks if mark.kind == "user" and not mark.folded]
        return sorted({mark.row: mark for mark in reversed(said)}.values())

    @property
    def first(self) -> Position:
        calls = map(attrgetter("started", "seq"), [*self.steps[:1], *self.model_calls[:1]])
        return min([*calls, *(mark[:2] for mark in self.marks[:1])], default=(0, 0))


def cost_fields(calls: Sequence[Call]) -> dict[str, float | bool | None]:
    costs = [call.cost for call in calls if call.cost is not None]
    return {"costUsd": round(sum(costs), 6) if costs else None, "costPartial": any(call.cost_partial for call in calls)}
