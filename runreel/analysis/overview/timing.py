"""Where a run's time went. Each moment counts once, as the first of these that was going on."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import accumulate
from operator import attrgetter

import msgspec

from runreel.analysis.calls import ERROR, WAITING, Call, tokens_of
from runreel.analysis.findings import waited_for_approval
from runreel.analysis.outcomes import run_status_of
from runreel.analysis.overview.run import Agent, Run, cost_fields
from runreel.schema.event_types import RowKind
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Record

MODEL, TOOLS, PERSON, IDLE = "model", "tools", "waiting", "idle"
# Past these, a silence is taken for nobody being there.
_LONGEST_REPLY_MS = 10 * 60_000
_LONGEST_WAIT_MS = 30 * 60_000
# Nobody answers faster.
_SHORTEST_WAIT_MS = 1000
_STATUSES_READ = 200
_BY_THE_MODEL = (RowKind.ASSISTANT.value, RowKind.THINKING.value)

Interval = tuple[int, int]


class Span(msgspec.Struct, frozen=True, order=True):
    start: int
    end: int
    use: str
    seq: int
    # The tool or the model.
    name: str = ""
    has_failed: bool = False


class Timing:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.is_inferred = False
        # Where a log gives its model calls no length, the silence before what the model says is taken for one.
        self._infers_model = not any(call.duration_ms for call in run.model_calls)
        self.spans = {lane: self._spans_of(lane, agent) for lane, agent in run.agents.items()}
        every = sorted((span for spans in self.spans.values() for span in spans), key=attrgetter("start"))
        self._model, self.work, self._busy = (
            self._union(span for span in every if span.use in uses)
            for uses in ((MODEL,), (MODEL, TOOLS), (MODEL, TOOLS, PERSON))
        )
        self._starts = [start for start, _ in self.work]
        self._worked = list(accumulate((end - start for start, end in self.work), initial=0))

    def worked_by(self, time: int) -> int:
        """For how long a model or a tool had been at work."""
        count = bisect_right(self._starts, time)
        return self._worked[count] - max(0, self.work[count - 1][1] - time) if count else 0

    def figures(self) -> Record:
        total = self._run.end - self._run.start
        model, work, busy = (sum(end - start for start, end in each) for each in (self._model, self.work, self._busy))
        return {
            "totalMs": total,
            "modelMs": model,
            "toolsMs": work - model,
            "waitingMs": busy - work,
            "idleMs": total - busy,
            "inferred": self.is_inferred,
            "timesEstimated": self._run.times_are_estimated,
            **self._by_name(),
        }

    def _by_name(self) -> Record:
        spent: Counter[tuple[str, str]] = Counter()
        for spans in self.spans.values():
            for span in spans:
                spent[span.use, span.name] += span.end - span.start
        tools = [
            {
                "tool": name,
                "calls": len(calls),
                "failed": sum(call.status == ERROR for call in calls),
                "ms": spent[TOOLS, name],
                "waitingMs": spent[PERSON, name],
            }
            for name, calls in _named(self._run.steps).items()
        ]
        models = [
            {
                "model": name or None,
                "calls": len(calls),
                "ms": spent[MODEL, name],
                **_tokens(calls),
                **cost_fields(calls),
            }
            for name, calls in _named(self._run.model_calls).items()
        ]
        return {
            "byTool": sorted(tools, key=lambda tool: (tool["ms"] + tool["waitingMs"], tool["calls"]), reverse=True),
            "byModel": sorted(models, key=lambda model: (model["costUsd"] or 0, model["ms"]), reverse=True),
        }

    def _union(self, spans: Iterable[Span]) -> list[Interval]:
        """Of spans in order of their start, within the run."""
        joined: list[Interval] = []
        first, last = self._run.start, self._run.end
        low = high = first
        for span in spans:
            if span.start > high:
                joined.append((low, high))
                low = high = min(span.start, last)
            if span.end > high:
                high = min(span.end, last)
        return [each for each in [*joined, (low, high)] if each[0] < each[1]]

    def _spans_of(self, lane: int, agent: Agent) -> list[Span]:
        spans = [span for step in agent.steps for span in self._step_spans(step)]
        for call in agent.model_calls:
            if worked := self._work_of(call):
                spans.append(Span(*worked, MODEL, call.seq, call.name, call.status == ERROR))
        if not self._run.times_are_estimated:
            spans += self._silences(agent, lane == self._run.main_lane)
        return spans

    def _work_of(self, call: Call) -> Interval | None:
        if call.ended is None:
            is_at_work = self._run.is_live and call.status != WAITING
            return (call.resumed or call.started, self._run.end) if is_at_work else None
        if not call.duration_ms:
            return None
        # A log may stamp a whole call with its start, or give it less time than it took.
        start = call.ended - call.duration_ms
        return (start, call.ended) if start >= self._run.start else (call.started, call.started + call.duration_ms)

    def _step_spans(self, step: Call) -> Iterator[Span]:
        has_failed = step.status == ERROR
        if step.paused is not None:
            until = step.resumed or (step.ended or self._run.end) - (step.reported_ms or 0)
            yield Span(step.paused, max(step.paused, until), PERSON, step.seq, step.name)
        # A subagent's own calls tell how its time went.
        if step.row in self._run.agents or not (worked := self._work_of(step)):
            return
        is_guessed = waited_for_approval(step)
        self.is_inferred |= is_guessed
        use = PERSON if is_guessed or step.kind == ToolKind.NEED_ACCEPT else TOOLS
        yield Span(*worked, use, step.end_seq or step.seq, step.name, has_failed)

    def _silences(self, agent: Agent, is_main: bool) -> Iterator[Span]:
        """What ends a silence says what it was."""
        # When something began, its seq, when it ended, and its kind.
        things = [(mark.timestamp, mark.seq, mark.timestamp, mark.kind) for mark in agent.marks]
        for calls, kind in ((agent.steps, TOOLS), (agent.model_calls, MODEL)):
            for call in calls:
                began = call.started if call.has_start else call.started - (call.duration_ms or 0)
                things.append((began, call.seq, call.ended or call.started, kind))
        things.sort()
        models = {call.seq: call.name for call in agent.model_calls}
        model = agent.model_calls[0].name if models else ""
        prompts = {mark.seq for mark in agent.prompts} if is_main else set()
        after_status: list[Span] = []
        reached, last_seq, last_kind = things[0][0] if things else 0, 0, ""
        for began, seq, end, kind in things:
            model = models[seq] if kind == MODEL else model
            if (gap := began - reached) > 0:
                is_reply = kind in (MODEL, TOOLS) or kind in _BY_THE_MODEL
                if seq in prompts and _SHORTEST_WAIT_MS <= gap <= _LONGEST_WAIT_MS:
                    yield Span(reached, began, PERSON, seq)
                elif last_kind == "status" and gap >= _SHORTEST_WAIT_MS:
                    can_be_model = is_reply and self._infers_model and gap <= _LONGEST_REPLY_MS
                    after_status.append(Span(reached, began, MODEL if can_be_model else IDLE, last_seq, model))
                elif is_reply and self._infers_model and gap <= _LONGEST_REPLY_MS:
                    self.is_inferred = True
                    yield Span(reached, began, MODEL, seq, model)
            reached, last_seq, last_kind = max(reached, end), seq, kind
        yield from self._after_statuses(after_status)

    def _after_statuses(self, silences: list[Span]) -> Iterator[Span]:
        """The agent may have said that it was waiting, or had stopped."""
        longest = nlargest(_STATUSES_READ, silences, key=lambda span: span.end - span.start)
        said = {event["seq"]: run_status_of(event) for event in self._run.events(span.seq for span in longest)}
        for span in silences:
            if (status := said.get(span.seq)) == "waiting":
                yield msgspec.structs.replace(span, use=PERSON, name="")
            elif span.use == MODEL and status in (None, "running"):
                self.is_inferred = True
                yield span


def _named(calls: Iterable[Call]) -> dict[str, list[Call]]:
    by_name = defaultdict(list)
    for call in calls:
        by_name[call.name].append(call)
    return by_name


def _tokens(calls: list[Call]) -> Record:
    counts = list(map(tokens_of, calls))
    sent, received = ([count for each in counts if (count := each[side]) is not None] for side in (0, 1))
    return {"inputTokens": sum(sent) if sent else None, "outputTokens": sum(received) if received else None}
