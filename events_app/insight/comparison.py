"""Two runs side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from events_app.reading.replay import Replay
from events_app.reading.rows import outlines, output_of, read_rows
from events_app.reading.steps import describe_steps
from runreel.analysis.alignment import ARGUMENTS, RESULT, SAME, SAME_UNTIL, Pair, align
from runreel.analysis.calls import merge
from runreel.analysis.diffs import first_patch
from runreel.analysis.rows import Row
from runreel.analysis.step_text import argument_lines, outcome_lines
from runreel.errors import LimitExceeded
from runreel.rerun.folders import Folders
from runreel.schema.values import Record, as_count, as_str
from sessions_app.models import Session

MOST_STEPS = 10_000
_FIGURES = ("durationMs", "toolCalls", "failedToolCalls", "inputTokens", "outputTokens", "costUsd")
_NEED_TEXT = (None, ARGUMENTS, RESULT)


class _Rerun(NamedTuple):
    recorded_side: int
    same_until: int
    folders: Folders


@dataclass
class Comparison:
    a: Replay
    b: Replay

    def __post_init__(self) -> None:
        if max(self.a.session.tool_calls, self.b.session.tool_calls) > MOST_STEPS:
            raise LimitExceeded(f"Runs of up to {MOST_STEPS:,} steps can be compared.")
        self._steps = (self.a.steps(), self.b.steps())
        self._rerun = _rerun_among(self.a.session, self.b.session)

    @cached_property
    def pairs(self) -> list[Pair]:
        return align(*self._steps)

    @cached_property
    def first_difference(self) -> int | None:
        known = list(map(self._known_difference, self.pairs))
        first = next((at for at, difference in enumerate(known) if difference not in (SAME, None)), None)
        in_doubt = [at for at, difference in enumerate(known[:first]) if difference is None]
        rows = zip(in_doubt, self._rows([self.pairs[at] for at in in_doubt]), strict=True)
        return next((at for at, both in rows if self._judge(self.pairs[at], *both)[0] != SAME), first)

    def _known_difference(self, pair: Pair) -> str | None:
        """None if only the text can tell. A rerun's steps have other paths and timings, which are no difference."""
        if self._rerun and all(pair) and (step := pair[self._rerun.recorded_side]):
            if (step.end_seq or step.seq) <= self._rerun.same_until:
                return SAME
            if self._rerun.folders.moves and pair.difference == ARGUMENTS:
                return None
        return pair.difference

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
        compared = self._rows([pair for pair in pairs if self._known_difference(pair) in _NEED_TEXT])
        for pair in pairs:
            known = self._known_difference(pair)
            difference, patch = self._judge(pair, *next(compared)) if known in _NEED_TEXT else (known, "")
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

    def _judge(self, pair: Pair, a: Row, b: Row) -> tuple[str, str]:
        """How two steps differ, and a diff of it."""
        known = self._known_difference(pair)
        if pair.difference == ARGUMENTS:
            patch = self._patch(argument_lines(merge(a.events)), argument_lines(merge(b.events)))
            if patch or known:
                return ARGUMENTS, patch
        before, after = (
            outcome_lines(merge(row.events), partial(output_of, replay, row))
            for replay, row in ((self.a, a), (self.b, b))
        )
        patch = self._patch(before, after)
        return RESULT if patch or len({call.status for call in pair if call}) > 1 else SAME, patch

    def _patch(self, before: Iterator[str], after: Iterator[str]) -> str:
        if self._rerun:
            before, after = map(self._rerun.folders.settled, before), map(self._rerun.folders.settled, after)
        return first_patch(before, after)


def _rerun_among(a: Session, b: Session) -> _Rerun | None:
    for side, (old, new) in enumerate(((a, b), (b, a))):
        if new.continues_name in (old.external_id, str(old.pk)):
            there, here = as_str(old.metadata.get("cwd")), as_str(new.metadata.get("cwd"))
            folders = Folders({there: here} if there and here else {})
            return _Rerun(side, as_count(new.metadata.get(SAME_UNTIL)) or 0, folders)
    return None
