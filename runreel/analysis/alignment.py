"""Lines up the steps of two runs by what they did, not by their position."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from runreel.analysis.calls import ERROR, Call
from runreel.analysis.diffs import changes

SAME, RESULT, ARGUMENTS, ONLY_A, ONLY_B = "same", "result", "arguments", "onlyA", "onlyB"
# In a rerun's metadata: the seq of the run that it continues, before which their steps differ only in noise.
SAME_UNTIL = "sameUntilSeq"


class Pair(NamedTuple):
    a: Call | None
    b: Call | None

    @property
    def difference(self) -> str | None:
        """None if only the steps' text can tell, since one output can be recorded in many ways."""
        a, b = self
        if a is None or b is None:
            return ONLY_A if a else ONLY_B
        if a.input_digest != b.input_digest:
            return ARGUMENTS
        if a.status != b.status:
            return RESULT
        is_all_digested = not (a.streamed_sum or b.streamed_sum or a.status == ERROR)
        return SAME if is_all_digested and a.output_digest == b.output_digest else None


def align(a: Sequence[Call], b: Sequence[Call]) -> list[Pair]:
    """First by tool and arguments; then, in the stretches left over, by tool alone."""
    return list(_match(a, b, [lambda call: (call.name, call.input_digest), lambda call: call.name]))


def _match(a: Sequence[Call], b: Sequence[Call], keys: list[Callable[[Call], Hashable]]) -> Iterator[Pair]:
    if not (keys and a and b):
        yield from (*(Pair(call, None) for call in a), *(Pair(None, call) for call in b))
        return
    a_end = b_end = 0
    for old, new in changes(map(keys[0], a), map(keys[0], b)):
        yield from map(Pair, a[a_end : old.start], b[b_end : new.start])
        yield from _match(a[old.start : old.stop], b[new.start : new.stop], keys[1:])
        a_end, b_end = old.stop, new.stop
    yield from map(Pair, a[a_end:], b[b_end:])
