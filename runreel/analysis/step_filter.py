"""Choosing steps, alike in the API and in the terminal."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from runreel.analysis.calls import ERROR, WAITING, Call

T = TypeVar("T")


@dataclass(frozen=True)
class StepFilter:
    failed: bool | None = None
    # A name or a kind, in any case. The kind `other` takes the tools that have no kind of their own.
    tool: str | None = None
    min_ms: float | None = None
    waiting: bool | None = None

    @property
    def takes_all(self) -> bool:
        return self == StepFilter()

    def matches(self, call: Call) -> bool:
        if self.failed is not None and self.failed != (call.status == ERROR):
            return False
        if self.waiting is not None and self.waiting != (call.status == WAITING):
            return False
        if self.min_ms is not None and (call.duration_ms is None or call.duration_ms < self.min_ms):
            return False
        return self.tool is None or self.tool.lower() in (call.name.lower(), call.kind)


def with_context(items: Iterable[T], matches: Callable[[T], bool], context: int) -> Iterator[tuple[T, bool]]:
    """The items that match, each with up to `context` neighbours on both sides, as `grep -C` gives them."""
    before: deque[T] = deque(maxlen=context)
    still_to_show = 0
    for item in items:
        if matches(item):
            while before:
                yield before.popleft(), False
            yield item, True
            still_to_show = context
        elif still_to_show:
            still_to_show -= 1
            yield item, False
        else:
            before.append(item)
