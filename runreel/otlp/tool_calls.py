"""Counts each tool call once. It can be seen three times: in a reply, as a span, and in the next input."""

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from runreel.otlp.conventions import Role
from runreel.otlp.meaning import Outcome
from runreel.otlp.model_calls import ModelCall
from runreel.otlp.nodes import Mention, Node
from runreel.otlp.tree import Tree

# No reply asks for more, and a search any further back would take time for nothing.
_LOOKED_BACK = 256
# Instrumentations round their times differently.
_SLACK = 1000


class Seen(NamedTuple):
    """In a model call's reply or input."""

    call: ModelCall
    node: Node
    number: int
    mention: Mention


@dataclass(eq=False)
class Step:
    # The tool span that it is inside; None for the main agent's.
    lane: Node | None
    asked: Seen | None = None
    told: Seen | None = None
    # More than one if it paused, and ran again.
    runs: list[Node] = field(default_factory=list)
    # An agent that was called as a tool, where no tool's span says so.
    agent: Node | None = None

    @property
    def mention(self) -> Mention:
        """The model's word for it is the best."""
        seen = self.asked or self.told
        mention = seen.mention if seen else self.runs[0].ran
        assert mention
        return mention

    @property
    def name(self) -> str:
        return self.mention.name or next((run.ran.name for run in self.runs if run.ran), "")

    @property
    def id(self) -> str:
        if stated := self.mention.id or next((run.ran.id for run in self.runs if run.ran and run.ran.id), ""):
            return stated
        if self.asked:
            return f"{self.asked.node.key}.{self.asked.number}"
        return self.runs[0].key if self.runs or not self.told else f"{self.told.node.key}-{self.told.number}"

    def has_room_for(self, run: Node) -> bool:
        """Whether it is waiting to be run at that time."""
        runs = sorted([*self.runs, run], key=attrgetter("order"))
        if not all(one.outcome == Outcome.PAUSED and one.end <= other.start for one, other in pairwise(runs)):
            return False
        is_asked_yet = not self.asked or self.asked.node.start <= run.start + _SLACK
        return is_asked_yet and (not self.told or run.start <= self.told.node.start + _SLACK)


class ToolCalls:
    def __init__(self, tree: Tree, calls: list[ModelCall]) -> None:
        self._tree = tree
        self.steps: list[Step] = []
        # Also for a span that only records another tool span's call a second time.
        self.by_span: dict[Node, Step] = {}
        self._by_id: dict[str, list[Step]] = defaultdict(list)
        self._by_lane: dict[Node | None, list[Step]] = defaultdict(list)
        self._twins = self._twin_spans()
        runs = [node for node in tree.nodes if node.role == Role.TOOL and node not in self._twins]
        for call in calls:
            self._take_results(call)
            for number, mention in enumerate(call.speaker.asks):
                self._add(Step(self._lane_of(call.leader), asked=Seen(call, call.speaker, number, mention)))
        # The surest signs go first, so that a guess cannot take a call from the span that names it.
        for find in (self._with_its_id, self._with_its_arguments, self._with_its_name, self._left_over):
            runs = self._join(runs, find)
        self._paused: list[Step] = []
        for run in runs:
            if self._join([run], self._paused_like):
                self.by_span[run] = self._add(Step(self._lane_of(run), runs=[run]))
            if run.outcome == Outcome.PAUSED:
                self._paused.append(self.by_span[run])
        self.by_span |= {twin: self.by_span[run] for twin, run in self._twins.items()}
        self.by_agent: dict[Node, Step] = {}
        for node in tree.nodes:
            if node.agent and (step := self._step_named_for(node)):
                step.agent, self.by_agent[node] = node, step

    def _step_named_for(self, agent: Node) -> Step | None:
        above = self._tree.ancestors(agent)
        for step in reversed(_near(self._by_lane[self._lane_of(agent)], agent)):
            is_free = step.name == agent.agent and not (step.runs or step.agent) and step.has_room_for(agent)
            if is_free and step.asked and self._tree.parent_of(step.asked.call.spans[-1]) in above:
                return step
        return None

    def _twin_spans(self) -> dict[Node, Node]:
        """Each span that records the same call as another, and the one that stands for both."""
        groups: dict[Node, list[Node]] = {}
        latest: dict[str, Node] = {}
        for node in self._tree.nodes:
            if not (ran := node.ran):
                continue
            outer = next((a for a in self._tree.ancestors(node) if a.role in (Role.TOOL, Role.AGENT, Role.MODEL)), None)
            same = latest.get(ran.id)
            if outer in groups and outer and _is_layer(outer, node):
                groups[node] = groups[outer]
            elif same and same.ran and same.ran.name == ran.name and _is_beside(same, node):
                groups[node] = groups[same]
            groups.setdefault(node, []).append(node)
            if ran.id:
                latest[ran.id] = node
        leaders = {node: max(group, key=_worth) for node, group in groups.items() if len(group) > 1}
        return {node: leader for node, leader in leaders.items() if node is not leader}

    def outcome_of(self, run: Node) -> Outcome:
        """A framework may catch a failure, and tell only the model or one of the two spans."""
        step = self.by_span[run]
        was_told_so = step.told and step.told.mention.is_error and run is step.runs[-1]
        if run.outcome == Outcome.DONE and (was_told_so or run in self._failed_twins):
            return Outcome.FAILED
        return run.outcome

    @cached_property
    def _failed_twins(self) -> set[Node]:
        return {run for twin, run in self._twins.items() if twin.outcome == Outcome.FAILED}

    def _lane_of(self, node: Node) -> Node | None:
        tools = (self._twins.get(above, above) for above in self._tree.ancestors(node) if above.role == Role.TOOL)
        return next((tool for tool in tools if tool is not node), None)

    def _add(self, step: Step) -> Step:
        self.steps.append(step)
        insort(self._by_lane[step.lane], step, key=_time_of)
        if step.mention.id:
            self._by_id[step.mention.id].append(step)
        return step

    def _take_results(self, call: ModelCall) -> None:
        node, taken = call.leader, set()
        for number, mention in enumerate(node.told):
            lane = self._lane_of(node)
            candidates = self._by_id[mention.id] or self._by_lane[lane]
            alike = [s for s in candidates[-_LOOKED_BACK:] if s not in taken and _may_answer(mention, s)]
            step = max(
                alike, key=lambda step: (step.mention.arguments == mention.arguments, _time_of(step)), default=None
            )
            step = step or self._add(Step(lane, told=Seen(call, node, number, mention)))
            step.told = step.told or Seen(call, node, number, mention)
            taken.add(step)

    def _join(self, runs: list[Node], find: Callable[[Node, Mention], Iterable[Step]]) -> list[Node]:
        """Returns those that found no step."""
        left = []
        for run in runs:
            assert run.ran
            if free := [step for step in find(run, run.ran) if step.has_room_for(run)]:
                given = run.ran.arguments
                step = max(free, key=lambda s: (s.mention.arguments == given, -abs(_time_of(s) - run.start)))
                insort(step.runs, run, key=attrgetter("order"))
                self.by_span[run] = step
            else:
                left.append(run)
        return left

    def _with_its_id(self, run: Node, ran: Mention) -> list[Step]:
        return _near(self._by_id.get(ran.id, []), run)

    def _with_its_name(self, run: Node, ran: Mention) -> list[Step]:
        """The application may have made up the span's id, and MCP clients put a server's name before a tool's."""
        steps = _near(self._by_lane[self._lane_of(run)], run)
        return [step for step in steps if step.name == ran.name or step.name.endswith((f"_{ran.name}", f".{ran.name}"))]

    def _with_its_arguments(self, run: Node, ran: Mention) -> list[Step]:
        return [step for step in self._with_its_name(run, ran) if step.mention.arguments == ran.arguments]

    def _paused_like(self, _run: Node, ran: Mention) -> list[Step]:
        same = (ran.name, ran.arguments)
        return [step for step in self._paused[-_LOOKED_BACK:] if (step.name, step.mention.arguments) == same]

    def _left_over(self, run: Node, _ran: Mention) -> list[Step]:
        """A span that names no tool, as a handoff's does not, carries out what the reply beside it asked for."""
        steps = _near(self._by_lane[self._lane_of(run)], run) if run.is_name_guessed else []
        beside = [step for step in steps if step.asked and step.asked.call.spans[-1].parent_key == run.parent_key]
        return [step for step in beside if _time_of(step) == _time_of(beside[-1])]


def _time_of(step: Step) -> int:
    """When it was asked for, or else first heard of."""
    seen = step.asked or step.told
    return seen.node.start if seen else step.runs[0].start


def _near(steps: list[Step], run: Node) -> list[Step]:
    if len(steps) <= _LOOKED_BACK:
        return steps
    at = bisect(steps, run.start, key=_time_of)
    return steps[max(0, at - _LOOKED_BACK // 2) : at + _LOOKED_BACK // 2]


def _may_answer(result: Mention, step: Step) -> bool:
    """A call that is tried again is sent the same results, in the same places."""
    if result.id != step.mention.id and ((result.id and step.mention.id) or result.name != step.name):
        return False
    return not step.told or step.told.mention.place == result.place


def _is_layer(outer: Node, inner: Node) -> bool:
    assert outer.ran and inner.ran
    have_two_ids = outer.ran.id and inner.ran.id and outer.ran.id != inner.ran.id
    return outer.ran.name == inner.ran.name and (not have_two_ids or outer.ran.arguments == inner.ran.arguments != "")


def _is_beside(one: Node, other: Node) -> bool:
    """Parallel calls can share an id too, where a model gives them all the same."""
    assert one.ran and other.ran
    given = one.ran.arguments, other.ran.arguments
    return (
        (one.contains(other) or other.contains(one))
        and one.end > other.start
        and (given[0] == given[1] or not all(given))
    )


def _worth(node: Node) -> tuple[bool, ...]:
    """A span that failed has the traceback, and its id finds the arguments in the model's reply."""
    assert node.ran
    return (
        node.is_settled,
        node.outcome == Outcome.FAILED and bool(node.ran.id),
        bool(node.ran.arguments),
        bool(node.ran.id),
    )
