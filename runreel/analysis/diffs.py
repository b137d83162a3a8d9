"""Minimal differences between sequences, and between texts."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, repeat, zip_longest
from typing import NamedTuple

_CONTEXT = 3
# Matching takes time and memory by the product of the lengths, so a longer text counts as replaced whole.
MOST_LINES = 20_000
_LINES_AHEAD = 400
_CHARACTERS_AHEAD = 2**20
_LONGEST_LINE_SHOWN = 2000
MOST_LINES_SHOWN = 100
# Of one side of a change, so that there is room for the other.
_MOST_SHOWN_IN_A_ROW = 20
_LEAD = 100


class Change(NamedTuple):
    """The places in one sequence that give way to places in the other. One of the two may be empty."""

    old: range
    new: range


def changes(old: Iterable[Hashable], new: Iterable[Hashable]) -> list[Change]:
    """What lies outside a longest common subsequence."""
    # Most commands never compare, and need not load it.
    from rapidfuzz.distance import Indel

    # The library would compare hashes.
    numbers: dict[Hashable, int] = {}
    a, b = ([numbers.setdefault(item, len(numbers)) for item in items] for items in (old, new))
    found = []
    a_end = b_end = 0
    for block in Indel.editops(a, b).as_matching_blocks():
        if (block.a, block.b) != (a_end, b_end):
            found.append(Change(range(a_end, block.a), range(b_end, block.b)))
        a_end, b_end = block.a + block.size, block.b + block.size
    return found


def common_length(old: Sequence[str], new: Sequence[str]) -> int:
    """How many items lie outside their `changes`."""
    from rapidfuzz.distance import Indel

    return (len(old) + len(new) - Indel.distance(old, new)) // 2


def hunk_ranges(
    found: list[Change], old_length: int, context: int | None = None
) -> Iterator[tuple[list[Change], range, range]]:
    """Changes that are near each other, and the lines that their hunk covers on each side."""
    context, first = _CONTEXT if context is None else context, 0
    for at, (change, following) in enumerate(zip_longest(found, found[1:]), 1):
        if following is None or following.old.start - change.old.stop > 2 * context:
            before, after = min(context, found[first].old.start), min(context, old_length - change.old.stop)
            old, new = (range(found[first][side].start - before, change[side].stop + after) for side in (0, 1))
            yield found[first:at], old, new
            first = at


def patch_between(before: str, after: str, skipped: int = 0) -> str:
    """A unified diff, without the files' names. `skipped` lines of the file come before both texts."""
    old, new = before.splitlines(), after.splitlines()
    if min(len(old), len(new)) > MOST_LINES:
        return "\n".join(_hunks(old, new, [Change(range(len(old)), range(len(new)))], skipped))
    return "\n".join(_hunks(old, new, changes(old, new), skipped))


def first_patch(before: Iterator[str], after: Iterator[str]) -> str:
    """A unified diff of the lines around the first difference, however far in it is; "" if there is none."""
    context: list[str] = []
    for number, pair in enumerate(zip_longest(before, after)):
        if pair[0] != pair[1]:
            old, new = (
                context + _ahead(chain(() if line is None else [line], rest))
                for line, rest in zip(pair, (before, after), strict=True)
            )
            lines = _hunks(old, new, changes(old, new), number - len(context))
            return "\n".join(islice(_abridged(lines), MOST_LINES_SHOWN))
        context = [*context[1 - _CONTEXT :], pair[0]]
    return ""


def _abridged(lines: Iterable[str]) -> Iterator[str]:
    """A patch in which neither many lines nor a long one can push a difference out of sight."""
    runs = [(sign, [line[1:] for line in run]) for sign, run in groupby(lines, lambda line: line[0])]
    for at, (sign, texts) in enumerate(runs):
        facing = {"-": runs[at + 1 : at + 2], "+": runs[at - 1 : at]}.get(sign, [])
        others = facing[0][1] if facing and facing[0][0] in "+-" else []
        for text, other in zip(texts[:_MOST_SHOWN_IN_A_ROW], chain(others, repeat("")), strict=False):
            yield sign + _around_difference(text, other)
        if len(texts) > _MOST_SHOWN_IN_A_ROW:
            yield f"{sign}…"


def _around_difference(line: str, other: str) -> str:
    if max(len(line), len(other)) <= _LONGEST_LINE_SHOWN:
        return line
    from rapidfuzz.distance import Prefix

    start = max(0, Prefix.similarity(line, other) - _LEAD)
    end = start + _LONGEST_LINE_SHOWN // 4
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))


def _ahead(lines: Iterable[str]) -> list[str]:
    taken, room = [], _CHARACTERS_AHEAD
    for line in islice(lines, _LINES_AHEAD):
        taken.append(line)
        if (room := room - len(line)) < 0:
            break
    return taken


def _hunks(old: Sequence[str], new: Sequence[str], found: list[Change], skipped: int) -> Iterator[str]:
    for near, olds, news in hunk_ranges(found, len(old)):
        yield f"@@ -{_numbered(olds, skipped)} +{_numbered(news, skipped)} @@"
        yield from (sign + line for sign, line in signed_lines(old, new, near, olds))


def signed_lines(old: Sequence[str], new: Sequence[str], near: list[Change], olds: range) -> Iterator[tuple[str, str]]:
    """The lines of one of `hunk_ranges`, each with its sign."""
    at = olds.start
    for change in near:
        yield from ((" ", line) for line in old[at : change.old.start])
        yield from (("-", old[place]) for place in change.old)
        yield from (("+", new[place]) for place in change.new)
        at = change.old.stop
    yield from ((" ", line) for line in old[at : olds.stop])


def _numbered(lines: range, skipped: int) -> str:
    first = skipped + lines.start + bool(lines)
    return str(first) if len(lines) == 1 else f"{first},{len(lines)}"
