"""Lines up two runs by what they did and said, not by position."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from runreel.analysis.calls import Call
from runreel.schema.events import Position

SAME, RESULT, ARGUMENTS, TEXT, ONLY_A, ONLY_B = "same", "result", "arguments", "text", "onlyA", "onlyB"
# In a rerun's metadata: the seq of the run that it continues, before which their steps differ only in noise.
SAME_UNTIL = "sameUntilSeq"

# A change costs less than leaving both sides over, and a message gives way to a step.
_OTHER_RESULT, _OTHER_ARGUMENTS, _OTHER_TOOL, _LONE_STEP = 4, 12, 15, 8
_OTHER_TEXT, _LONE_MESSAGE = 3, 2
# Weighing takes time by the product of the lengths.
_MOST_WEIGHED = 5000


class Entry(NamedTuple):
    """A step or a message."""

    row: int
    at: Position
    # A step's tool, or a message's role.
    name: str
    # Digests of its arguments, and of its outcome or its words.
    asked: int
    content: int
    step: Call | None = None

    def whole(self) -> Hashable:
        return self.step is None, self.name, self.asked, self.content

    def call(self) -> Hashable:
        return self.step is None, self.name, self.asked

    def tool(self) -> Hashable:
        return self.step is None, self.name


class Pair(NamedTuple):
    a: Entry | None
    b: Entry | None

    @property
    def is_of_steps(self) -> bool:
        return any(entry and entry.step for entry in self)

    @property
    def difference(self) -> str | None:
        """None if only the text can tell, since one output can be recorded in many ways."""
        a, b = self
        if a is None or b is None:
            return ONLY_A if a else ONLY_B
        if a.call() != b.call():
            return ARGUMENTS
        if a.step and b.step and a.step.status != b.step.status:
            return RESULT
        return SAME if a.content == b.content else None


def align(a: Sequence[Entry], b: Sequence[Entry]) -> list[Pair]:
    """With few differences. One entry that is changed, added or left out makes exactly one, even in a loop."""
    return list(_match(a, b, [Entry.whole, Entry.call, Entry.tool]))


def _match(a: Sequence[Entry], b: Sequence[Entry], keys: list[Callable[[Entry], Hashable]]) -> Iterator[Pair]:
    start = _alike_at_start(a, b)
    end = _alike_at_start(a[start:][::-1], b[start:][::-1])
    a_rest, b_rest = a[start : len(a) - end], b[start : len(b) - end]
    yield from map(Pair, a[:start], b[:start])
    if len(a_rest) * len(b_rest) <= _MOST_WEIGHED:
        yield from _weighed(a_rest, b_rest)
    elif keys:
        yield from _in_stretches(a_rest, b_rest, keys)
    else:
        yield from (*(Pair(entry, None) for entry in a_rest), *(Pair(None, entry) for entry in b_rest))
    yield from map(Pair, a[len(a) - end :], b[len(b) - end :])


def _alike_at_start(a: Sequence[Entry], b: Sequence[Entry]) -> int:
    unlike = (at for at, (one, other) in enumerate(zip(a, b, strict=False)) if one.whole() != other.whole())
    return next(unlike, min(len(a), len(b)))


def _in_stretches(a: Sequence[Entry], b: Sequence[Entry], keys: list[Callable[[Entry], Hashable]]) -> Iterator[Pair]:
    """Pairs what is alike by the first key, and leaves the stretches between to the others."""
    # Most commands never compare, and need not load it.
    from rapidfuzz.distance import Levenshtein

    # The library would compare hashes.
    numbers: dict[Hashable, int] = {}
    old, new = ([numbers.setdefault(keys[0](entry), len(numbers)) for entry in side] for side in (a, b))
    a_end = b_end = 0
    # Not a longest common subsequence: to that, a change in a loop costs as much as a shift by a whole turn.
    for block in Levenshtein.editops(old, new).as_matching_blocks():
        yield from _match(a[a_end : block.a], b[b_end : block.b], keys[1:])
        a_end, b_end = block.a + block.size, block.b + block.size
        yield from map(Pair, a[block.a : a_end], b[block.b : b_end])


def _weighed(a: Sequence[Entry], b: Sequence[Entry]) -> Iterator[Pair]:
    """The alignment that costs least. Of several, the one that pairs entries soonest."""
    lone_a, lone_b = ([_LONE_STEP if entry.step else _LONE_MESSAGE for entry in side] for side in (a, b))
    # What it costs from each two places to the end.
    rest = [[inf] * (len(b) + 2) for _ in range(len(a) + 2)]
    rest[len(a)][len(b)] = 0

    def ways(i: int, j: int) -> tuple[float, float, float]:
        return (
            rest[i + 1][j + 1] + _cost(a[i], b[j]) if i < len(a) and j < len(b) else inf,
            rest[i + 1][j] + lone_a[i] if i < len(a) else inf,
            rest[i][j + 1] + lone_b[j] if j < len(b) else inf,
        )

    for i in reversed(range(len(a) + 1)):
        for j in reversed(range(len(b) + (i < len(a)))):
            rest[i][j] = min(ways(i, j))
    i = j = 0
    while i < len(a) or j < len(b):
        takes_a, takes_b = ((True, True), (True, False), (False, True))[ways(i, j).index(rest[i][j])]
        yield Pair(a[i] if takes_a else None, b[j] if takes_b else None)
        i, j = i + takes_a, j + takes_b


def _cost(a: Entry, b: Entry) -> float:
    if a.step is None or b.step is None:
        return inf if a.tool() != b.tool() else _OTHER_TEXT * (a.content != b.content)
    if a.name != b.name:
        return _OTHER_TOOL
    return _OTHER_ARGUMENTS if a.asked != b.asked else _OTHER_RESULT * (a.content != b.content)


def align_from_branch(old: Sequence[Entry], new: Sequence[Entry], cut: Position) -> list[Pair] | None:
    """For a run that carries on from a place in another. None if it begins by doing the earlier steps again."""
    before, after = [entry for entry in old if entry.at <= cut], [entry for entry in old if entry.at > cut]
    done, to_do, again = ([entry.call() for entry in part if entry.step] for part in (before, after, new))
    if done and again[: len(done)] == done and to_do[:1] != again[:1]:
        return None
    # An agent that resumes often records its history again.
    history = {entry.whole() for entry in before if not entry.step}
    repeated = next((at for at, entry in enumerate(new) if entry.whole() not in history), len(new))
    pairs = align(after, new[repeated:])
    # A step that had no result by the cut may be done again, or not.
    if unfinished := [entry for entry in before if entry.step and _is_open(entry.step, cut)]:
        return min(pairs, align([*unfinished, *after], new[repeated:]), key=count_unlike)
    return pairs


def _is_open(step: Call, at: Position) -> bool:
    return step.ended is None or (step.ended, step.end_seq or 0) > at


def count_unlike(pairs: Sequence[Pair]) -> int:
    return sum(pair.difference != SAME for pair in pairs)
