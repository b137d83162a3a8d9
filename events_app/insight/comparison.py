"""Two runs side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from events_app.reading.replay import Replay
from events_app.reading.rows import outlines, output_of, read_rows
from events_app.reading.steps import describe_steps
from runreel.analysis.alignment import ARGUMENTS, RESULT, SAME, SAME_UNTIL, Pair, align
from runreel.analysis.calls import merge
from runreel.analysis.diffs import first_patch
from runreel.analysis.rows import Row
from runreel.analysis.step_text import argument_lines, outcome_lines
from runreel.errors import LimitExceeded
from runreel.schema.values import Record, as_count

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
        untold = [(at, pair) for at, pair in enumerate(self.pairs) if not self._was_repeated(pair)]
        known = next((at for at, pair in untold if pair.difference not in (SAME, None)), None)
        in_doubt = [at for at, pair in untold if pair.difference is None and (known is None or at < known)]
        rows = self._rows([self.pairs[at] for at in in_doubt])
        return next((at for at, both in zip(in_doubt, rows, strict=True) if self._patch(None, *both)), known)

    def _was_repeated(self, pair: Pair) -> bool:
        """A rerun's steps have other paths and timings, and that is not where it parts from its recording."""
        for step, old, new in ((pair.a, self.a.session, self.b.session), (pair.b, self.b.session, self.a.session)):
            if step and all(pair) and new.continues_name in (old.external_id, str(old.pk)):
                return (step.end_seq or step.seq) <= (as_count(new.metadata.get(SAME_UNTIL)) or 0)
        return False

    def figures(self) -> dict[str, Record]:
        a, b = ((summary := replay.summary()) | summary["stats"] for replay in (self.a, self.b))
        figures: dict[str, Record] = {
            name: {
                "a": a[name],
                "b": b[name],
                "change": None if None in (a[name], b[name]) else round(b[name] - a[name], 6),
            }
            for name in _FIGURES
        }
        partial = {"a": a["costPartial"], "b": b["costPartial"]}
        figures["costUsd"]["partial"] = partial | {"change": any(partial.values())}
        return figures

    def describe(self, start: int, end: int) -> Iterator[Record]:
        pairs = self.pairs[start:end]
        a, b = (self._described(side, pairs) for side in (0, 1))
        compared = self._rows([pair for pair in pairs if _needs_text(pair)])
        for pair in pairs:
            patch = self._patch(pair.difference, *next(compared)) if _needs_text(pair) else ""
            difference = pair.difference or (RESULT if patch else SAME)
            yield {"difference": difference, "a": pair.a and next(a), "b": pair.b and next(b), "diff": patch or None}

    def _described(self, side: int, pairs: Sequence[Pair]) -> Iterator[Record]:
        numbers = {step.row: number for number, step in enumerate(self._steps[side], 1)}
        numbered = [(numbers[call.row], call) for pair in pairs if (call := pair[side])]
        return describe_steps((self.a, self.b)[side], numbered)

    def _rows(self, pairs: Sequence[Pair]) -> Iterator[tuple[Row, Row]]:
        """Each pair's steps, with their output and their long values."""

        def of_side(side: int, replay: Replay) -> Iterator[Row]:
            found = outlines(replay, [call.row for pair in pairs if (call := pair[side])])
            return read_rows(replay, (outline.without_long_output() for outline in found), whole=True)

        return zip(of_side(0, self.a), of_side(1, self.b), strict=True)

    def _patch(self, difference: str | None, a: Row, b: Row) -> str:
        if difference == ARGUMENTS:
            return first_patch(argument_lines(merge(a.events)), argument_lines(merge(b.events)))
        before, after = (
            outcome_lines(merge(row.events), partial(output_of, replay, row))
            for replay, row in ((self.a, a), (self.b, b))
        )
        return first_patch(before, after)


def _needs_text(pair: Pair) -> bool:
    return pair.difference in (None, ARGUMENTS, RESULT)
