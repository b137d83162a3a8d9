"""A line for each of the user's turns, with the subagents that it started."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from runreel.analysis.calls import ERROR, Call
from runreel.analysis.headings import agent_lane
from runreel.analysis.overview.run import Mark, Run, cost_fields
from runreel.analysis.overview.timing import Timing
from runreel.analysis.text import chat_text, reply_text, standing_deltas
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.ansi import without_escape_codes
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, Position
from runreel.schema.values import Record, as_dict, as_str, one_line

_LONGEST_LINE = 300
_DELTAS_READ = 100
# Calls can name each other as parents.
_DEEPEST = 8
_MARKUP = re.compile(r"^\s*(?:#{1,6}|>|[-*])\s+|`([^`]*)`|(?<![\w/])\*\*([^*]+)\*\*|!?\[([^][]*)\]\([^()\s]*\)")


@dataclass(eq=False)
class _Part:
    """A turn, or a subagent's work. Its calls include those of its subagents."""

    lane: int
    began: Position
    ended: int
    prompt: Mark | None = None
    # The step that started a subagent.
    call: Call | None = None
    steps: list[Call] = field(default_factory=list)
    model_calls: list[Call] = field(default_factory=list)
    subagents: list["_Part"] = field(default_factory=list)
    # Its own last message, or else its own last model call.
    answer_row: int = 0
    answer_seq: int = 0

    def take(self, steps: Sequence[Call], model_calls: Sequence[Call], marks: Sequence[Mark]) -> None:
        self.steps += steps
        self.model_calls += model_calls
        said = [mark for mark in marks if mark.kind == "assistant" and not mark.folded]
        self.answer_row = said[-1].row if said else 0
        self.answer_seq = model_calls[-1].end_seq or 0 if model_calls else 0
        ends = (call.ended or call.started for call in (*steps, *model_calls))
        self.ended = max(self.ended, *ends, *(mark.timestamp for mark in said[-1:]), 0)

    def all(self) -> Iterator["_Part"]:
        yield self
        for subagent in self.subagents:
            yield from subagent.all()


class Outline:
    def __init__(self, run: Run, timing: Timing) -> None:
        self._run, self._timing = run, timing
        main = run.agents[run.main_lane]
        self._opening = _Part(run.main_lane, (run.start, main.first[1]), run.start)
        self._turns = [_Part(run.main_lane, mark[:2], mark.timestamp, mark) for mark in main.prompts]
        self._starts = [turn.began for turn in self._turns]
        for part, *own in zip(
            [self._opening, *self._turns],
            self._cut(main.steps, [(call.started, call.seq) for call in main.steps]),
            self._cut(main.model_calls, [(call.started, call.seq) for call in main.model_calls]),
            self._cut(main.marks, [mark[:2] for mark in main.marks]),
            strict=True,
        ):
            part.take(*own)
        self._nest()

    def __len__(self) -> int:
        return len(self._turns)

    def turns(self, part: slice = slice(None)) -> list[Record]:
        numbered = zip(range(1, len(self) + 1)[part], self._described(self._turns[part]), strict=True)
        return [{"number": number, **turn} for number, turn in numbered]

    def opening(self) -> Record | None:
        """What was done before the first prompt, or with none."""
        part = self._opening
        return self._described([part])[0] if part.steps or part.model_calls or part.answer_row else None

    def _cut(self, items: Sequence, positions: list[Position]) -> Iterator[Sequence]:
        cuts = [0, *(bisect_right(positions, start) for start in self._starts), len(items)]
        return (items[cuts[at] : cuts[at + 1]] for at in range(len(cuts) - 1))

    def _nest(self) -> None:
        run = self._run
        # For each subagent: itself, and all that it lies within.
        chains: dict[int, list[_Part]] = {}
        for lane in run.subagents:
            agent, call, began = run.agents[lane], run.step(lane), run.began(lane)
            part = _Part(lane, began, (call and call.ended) or began[0], next(iter(agent.prompts), None), call)
            part.take(agent.steps, agent.model_calls, agent.marks)
            turn = bisect_right(self._starts, began)
            within = chains.get(agent_lane(call.lane, run.headings), [])[-_DEEPEST:] if call else []
            within = within or [self._turns[turn - 1] if turn else self._opening]
            within[0].subagents.append(part)
            for outer in within:
                outer.steps += agent.steps
                outer.model_calls += agent.model_calls
                outer.ended = max(outer.ended, part.ended)
            chains[lane] = [part, *within]

    @cached_property
    def _seqs_by_row(self) -> dict[int, list[int]]:
        seqs = defaultdict(list)
        for _, seq, row, _, _, _, _ in self._run.marks:
            seqs[row].append(seq)
        return seqs

    def _described(self, parts: list[_Part]) -> list[Record]:
        every = [each for part in parts for each in part.all()]
        rows = [row for part in every for row in (part.prompt and part.prompt.row, part.answer_row) if row]
        said = self._messages(rows)
        replies = [part.answer_seq for part in every if part.answer_seq and not part.answer_row]
        replied = {event["seq"]: reply_text(event) for event in self._run.events(replies)}
        started = [part.call.row for part in every if part.call]
        calls = dict(zip(started, map(ToolDetails, self._run.merged(started)), strict=True))

        def describe(part: _Part) -> Record:
            prompt, is_copied = said[part.prompt.row] if part.prompt else ("", False)
            answer = said[part.answer_row][0] if part.answer_row else replied.get(part.answer_seq, "")
            if part.call:
                call = calls[part.call.row]
                prompt, answer = call.summary or prompt, answer or call.output
            return {
                "seq": part.began[1],
                "prompt": one_line(without_escape_codes(prompt[: _LONGEST_LINE * 8]), _LONGEST_LINE),
                "answer": one_line(self._run.mask(_first_line(answer)), _LONGEST_LINE),
                **self._figures(part),
                "copied": is_copied,
                "subagents": [describe(subagent) for subagent in part.subagents],
            }

        return [describe(part) for part in parts]

    def _figures(self, part: _Part) -> Record:
        start, timing = part.began[0], self._timing
        return {
            "toolCalls": len(part.steps),
            "failedToolCalls": sum(step.status == ERROR for step in part.steps),
            "modelCalls": len(part.model_calls),
            "startedAt": start,
            "durationMs": part.ended - start,
            "workMs": timing.worked_by(part.ended) - timing.worked_by(start),
            **cost_fields(part.model_calls),
            "undone": self._run.is_undone(part.lane, part.began),
        }

    def _messages(self, rows: list[int]) -> dict[int, tuple[str, bool]]:
        """By row: how each begins, and whether it is a copy."""
        seqs = self._seqs_by_row
        found, streamed = {}, []
        for row, event in zip(rows, self._run.events(seqs[row][-1] for row in rows), strict=True):
            found[row] = chat_text(event)[: _LONGEST_LINE * 8], event.get("copied") is True
            if event["type"] == EventType.CHAT_DELTA:
                streamed.append(row)
        deltas = self._run.events(seq for row in streamed for seq in seqs[row][:_DELTAS_READ])
        for row in streamed:
            found[row] = _joined(list(islice(deltas, min(len(seqs[row]), _DELTAS_READ)))), False
        return found


def _joined(events: list[EventData]) -> str:
    deltas = (as_dict(event.get("delta")) for event in standing_deltas(events))
    return "".join(as_str(delta.get("content")) for delta in deltas if delta.get("thought") is not True)


def _first_line(text: str) -> str:
    """The first with any words, without Markdown's signs."""
    lines = without_escape_codes(text[: _LONGEST_LINE * 8]).split("\n")
    worded = (line for line in lines if not line.lstrip().startswith("```") and any(map(str.isalnum, line)))
    return _unmarked(next(worded, ""))


def _unmarked(line: str) -> str:
    return _MARKUP.sub(lambda found: found[1] or _unmarked(found[2] or found[3] or ""), line)
