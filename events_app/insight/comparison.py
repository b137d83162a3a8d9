"""Two runs side by side."""

from dataclasses import dataclass
from functools import cached_property

from events_app.reading.replay import Replay
from events_app.reading.steps import describe_steps
from runreel.analysis.alignment import SAME, Pair, align
from runreel.errors import LimitExceeded
from runreel.schema.values import Record

MOST_STEPS = 10_000
_FIGURES = ("durationMs", "toolCalls", "failedToolCalls", "inputTokens", "outputTokens", "costUsd")


@dataclass
class Comparison:
    a: Replay
    b: Replay

    def __post_init__(self) -> None:
        if max(self.a.session.tool_calls, self.b.session.tool_calls) > MOST_STEPS:
            raise LimitExceeded(f"Runs of up to {MOST_STEPS:,} steps can be compared.")
        self._steps = (self.a.steps(), self.b.steps())

    @cached_property
    def pairs(self) -> list[Pair]:
        return align(*self._steps)

    @cached_property
    def first_difference(self) -> int | None:
        return next((at for at, pair in enumerate(self.pairs) if pair.difference != SAME), None)

    def figures(self) -> dict[str, Record]:
        a, b = ((summary := replay.summary()) | summary["stats"] for replay in (self.a, self.b))
        return {
            name: {
                "a": a[name],
                "b": b[name],
                "change": None if None in (a[name], b[name]) else round(b[name] - a[name], 6),
            }
            for name in _FIGURES
        }

    def describe(self, start: int, end: int) -> list[Record]:
        pairs = self.pairs[start:end]
        sides = []
        for side, replay in enumerate((self.a, self.b)):
            numbers = {step.row: number for number, step in enumerate(self._steps[side], 1)}
            numbered = [(numbers[call.row], call) for pair in pairs if (call := pair[side])]
            sides.append(iter(describe_steps(replay, numbered)))
        return [
            {"difference": pair.difference, "a": pair.a and next(sides[0]), "b": pair.b and next(sides[1])}
            for pair in pairs
        ]
