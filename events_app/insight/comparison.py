"""Two runs side by side."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice, tee, zip_longest
from typing import NamedTuple

from events_app.insight.compared_run import ComparedRun
from events_app.reading.paging import fitting
from events_app.reading.replay import Replay
from events_app.reading.rows import output_of
from events_app.reading.steps import describe_steps
from runreel.analysis.alignment import (
    ARGUMENTS,
    RESULT,
    SAME,
    SAME_UNTIL,
    TEXT,
    Entry,
    Pair,
    align,
    align_from_branch,
    count_unlike,
)
from runreel.analysis.calls import merge
from runreel.analysis.diffs import first_patch
from runreel.analysis.rows import NEVER, Row
from runreel.analysis.step_text import argument_lines, outcome_lines, screen_lines
from runreel.rerun.folders import Folders
from runreel.rerun.noise import Noise
from runreel.schema.values import Record, as_count, as_str, one_line

_FIGURES = ("durationMs", "toolCalls", "failedToolCalls", "inputTokens", "outputTokens", "costUsd")
_NEED_TEXT = (None, ARGUMENTS, RESULT)
_SUMMARY_LENGTH = 160


class _Lineage(NamedTuple):
    """One run continues the other."""

    old_side: int
    # It began again from the start, and was served the old run's replies.
    is_rerun: bool
    same_until: int
    folders: Folders


class Comparison:
    def __init__(self, a: Replay, b: Replay) -> None:
        self._runs = (ComparedRun(a), ComparedRun(b))
        self._lineage = _lineage_among(*self._runs)
        from_branch = self._from_branch()
        # Of steps and of messages, in order.
        self.pairs = align(*(run.entries for run in self._runs)) if from_branch is None else from_branch
        self._is_from_branch = from_branch is not None

    def _from_branch(self) -> list[Pair] | None:
        if not self._lineage or self._lineage.is_rerun:
            return None
        side = self._lineage.old_side
        old, new = self._runs[side], self._runs[1 - side]
        seq = new.session.continues_seq
        pairs = align_from_branch(old.entries, new.entries, NEVER if seq is None else old.position_of(seq))
        # With no seq it either carries on from the end, or is another try at the whole.
        if pairs is None or (seq is None and count_unlike(align(old.entries, new.entries)) < count_unlike(pairs)):
            return None
        return [Pair(pair.b, pair.a) for pair in pairs] if side else pairs

    @property
    def branch(self) -> Record | None:
        """Which run is continued, from where, and how many of its steps are left out for lying before that."""
        if not (self._lineage and self._is_from_branch):
            return None
        side = self._lineage.old_side
        compared = sum(bool(pair[side]) for pair in self.pairs if pair.is_of_steps)
        seq = self._runs[1 - side].session.continues_seq
        return {"of": "ab"[side], "seq": seq, "sharedSteps": len(self._runs[side].numbers) - compared}

    @cached_property
    def step_places(self) -> list[int]:
        return [at for at, pair in enumerate(self.pairs) if pair.is_of_steps]

    @cached_property
    def message_places(self) -> list[int]:
        return [at for at, pair in enumerate(self.pairs) if not pair.is_of_steps]

    @cached_property
    def first_step_difference(self) -> int | None:
        return self.first_difference_among(self.step_places)

    @cached_property
    def first_message_difference(self) -> int | None:
        return self.first_difference_among(self.message_places)

    def first_difference_among(self, places: Iterable[int]) -> int | None:
        """Text is read only as far as is needed."""
        in_doubt, first = [], None
        for at in places:
            if (known := self._known_difference(self.pairs[at])) is None:
                in_doubt.append(at)
            elif known != SAME:
                first = at
                break
        judged = zip(in_doubt, self._judged([self.pairs[at] for at in in_doubt]), strict=True)
        return next((at for at, (difference, _) in judged if difference != SAME), first)

    def _known_difference(self, pair: Pair) -> str | None:
        """None if only the text can tell. A rerun's steps have other paths and timings, which are no difference."""
        a, b = pair
        if self._lineage and a and b and a.name == b.name and (step := (a, b)[self._lineage.old_side].step):
            if (step.end_seq or step.seq) <= self._lineage.same_until:
                return SAME
            if self._lineage.folders.moves and pair.difference == ARGUMENTS:
                return None
        return pair.difference

    def figures(self) -> dict[str, Record]:
        a, b = ((summary := run.replay.summary()) | summary["stats"] for run in self._runs)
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

    def describe(self, places: Iterable[int]) -> Iterator[Record]:
        pairs = [self.pairs[at] for at in places]
        a, b = (_described(run, _side(pairs, side)) for side, run in enumerate(self._runs))
        for pair, (difference, patch) in zip(pairs, self._judged(pairs), strict=True):
            yield {"difference": difference, "a": pair.a and next(a), "b": pair.b and next(b), "diff": patch or None}

    def page(self, asked: slice) -> list[tuple[Record | None, Record | None]]:
        """Pairs of steps beside pairs of messages, as many as fit a reply. The two lists are paged together."""
        steps, messages = self.step_places, self.message_places[asked]
        said = zip(messages, self.describe(messages), strict=True)
        placed = (pair | {"before": bisect(steps, at)} for at, pair in said)
        both, measured = tee(zip_longest(self.describe(steps[asked]), placed))
        return list(islice(both, len(fitting(measured))))

    def _judged(self, pairs: Sequence[Pair]) -> Iterator[tuple[str, str]]:
        """How each pair differs, and a diff of it."""
        to_read = [pair for pair in pairs if self._known_difference(pair) in _NEED_TEXT]
        steps, messages = ([pair for pair in to_read if pair.is_of_steps == wanted] for wanted in (True, False))
        rows = [run.rows(_side(steps, side)) for side, run in enumerate(self._runs)]
        texts = [run.texts(_side(messages, side)) for side, run in enumerate(self._runs)]
        for pair in pairs:
            if (known := self._known_difference(pair)) and known not in _NEED_TEXT:
                yield known, ""
            elif pair.is_of_steps:
                yield self._judge_steps(pair, *map(next, rows))
            else:
                yield self._judge_messages(*map(next, texts))

    def _judge_steps(self, pair: Pair, a: Row, b: Row) -> tuple[str, str]:
        if pair.difference == ARGUMENTS:
            patch = self._patch(argument_lines(merge(a.events)), argument_lines(merge(b.events)))
            if patch or self._known_difference(pair):
                return ARGUMENTS, patch
        before, after = (
            outcome_lines(merge(row.events), partial(output_of, run.replay, row))
            for run, row in zip(self._runs, (a, b), strict=True)
        )
        patch = self._patch(before, after)
        statuses = {entry.step.status for entry in pair if entry and entry.step}
        return RESULT if patch or len(statuses) > 1 else SAME, patch

    def _judge_messages(self, a: str, b: str) -> tuple[str, str]:
        if self._lineage and self._lineage.is_rerun and len({Noise().without(self._settled(t))[0] for t in (a, b)}) < 2:
            return SAME, ""
        patch = self._patch(screen_lines([a]), screen_lines([b]))
        return TEXT if patch else SAME, patch

    @cached_property
    def _settled(self) -> Callable[[str], str]:
        return self._lineage.folders.settled if self._lineage else str

    def _patch(self, before: Iterator[str], after: Iterator[str]) -> str:
        return first_patch(map(self._settled, before), map(self._settled, after))


def _side(pairs: Iterable[Pair], side: int) -> list[Entry]:
    return [entry for pair in pairs if (entry := pair[side])]


def _described(run: ComparedRun, entries: Sequence[Entry]) -> Iterator[Record]:
    steps = describe_steps(run.replay, [(run.numbers[entry.row], entry.step) for entry in entries if entry.step])
    texts = run.texts([entry for entry in entries if not entry.step])
    for entry in entries:
        if entry.step:
            yield next(steps)
        else:
            yield {"role": entry.name, "seq": entry.at[1], "summary": one_line(next(texts), _SUMMARY_LENGTH)}


def _lineage_among(a: ComparedRun, b: ComparedRun) -> _Lineage | None:
    for side, (old, run) in enumerate(((a.session, b), (b.session, a))):
        new = run.session
        if new != old and new.continues_name in (old.external_id, str(old.pk)):
            there, here = as_str(old.metadata.get("cwd")), as_str(new.metadata.get("cwd"))
            folders = Folders({there: here} if there and here else {})
            same_until = as_count(new.metadata.get(SAME_UNTIL))
            # A rerun that is under way, or was killed, has yet to say how far it went the same way.
            return _Lineage(side, same_until is not None or run.reuses_replies(), same_until or 0, folders)
    return None
