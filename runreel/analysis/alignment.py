"""Lines up the steps of two runs by what they did, not by their position."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from runreel.analysis.calls import Call

SAME, RESULT, ARGUMENTS, ONLY_A, ONLY_B = "same", "result", "arguments", "onlyA", "onlyB"
# Past this many steps, matching ignores the commonest calls as anchors, which keeps it from going quadratic.
_EXACT_UP_TO = 1000


class Pair(NamedTuple):
    a: Call | None
    b: Call | None

    @property
    def difference(self) -> str:
        if self.a is None or self.b is None:
            return ONLY_A if self.a else ONLY_B
        if self.a.input_digest != self.b.input_digest:
            return ARGUMENTS
        return (
            SAME
            if (self.a.output_digest, self.a.streamed_sum) == (self.b.output_digest, self.b.streamed_sum)
            else RESULT
        )


def align(a: Sequence[Call], b: Sequence[Call]) -> list[Pair]:
    """First by tool and arguments; then, in the stretches left over, by tool alone."""
    return list(_match(a, b, [lambda call: (call.name, call.input_digest), lambda call: call.name]))


def _match(a: Sequence[Call], b: Sequence[Call], keys: list[Callable[[Call], Hashable]]) -> Iterator[Pair]:
    if not (keys and a and b):
        yield from (*(Pair(call, None) for call in a), *(Pair(None, call) for call in b))
        return
    matcher = SequenceMatcher(None, list(map(keys[0], a)), list(map(keys[0], b)), autojunk=len(b) > _EXACT_UP_TO)
    for operation, a_start, a_end, b_start, b_end in matcher.get_opcodes():
        if operation == "equal":
            yield from map(Pair, a[a_start:a_end], b[b_start:b_end])
        else:
            yield from _match(a[a_start:a_end], b[b_start:b_end], keys[1:])
