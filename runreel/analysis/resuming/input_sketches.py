"""Enough of each model call's input to tell which conversation it belongs to, at a fixed cost for each call."""

import re
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from runreel.analysis.model_inputs import Pool, stretches_of
from runreel.messages.message import Message, ToolCall, arguments_object
from runreel.messages.sent import read_sent
from runreel.schema.events import EventFields, plain
from runreel.schema.hashes import short_hash
from runreel.schema.values import as_count, as_text

# How many messages are looked at, from an input's beginning and from its end.
_HEAD, _TAIL = 4, 48
_MESSAGES_A_BLOCK, _BLOCKS_KEPT = 256, 64
_OPENING = 200
# Less than what is left in place of a long value.
_COMPARED = 4000
_SIDE_WORK = re.compile(
    r"\b(titles?|name (for )?(this|the) (chat|conversation)|follow-up questions"
    r"|summari[sz]\w+|(write|give|create|provide|generate) [\w ]{0,30}summary"
    r"|grade[rs]?|judge|evaluat(e|or)|score|rate (the|this|how)"
    r"|classif\w+|rout(e|er|ing)|guardrails?|moderat(e|or|ion))\b",
    re.IGNORECASE,
)


class Sketch(NamedTuple):
    """Of one message."""

    role: str
    # The same for the same words or results, however the message is wrapped.
    mark: int
    opening: str
    calls: frozenset[int]
    has_results: bool
    speaks_of_side_work: bool


def sketch_of(message: Message) -> Sketch:
    text, results = message.text.strip(), message.results
    mark = mark_of(text) if not results else short_hash([(each.call_id, each.content[:_OPENING]) for each in results])
    is_side_work = _SIDE_WORK.search(f"{text[:_OPENING]}\n{text[-_OPENING:]}") is not None
    return Sketch(message.role, mark, text[:_OPENING], marks_of(message.calls), bool(results), is_side_work)


def mark_of(text: str) -> int:
    return short_hash(text.strip()[:_COMPARED])


def marks_of(calls: Iterable[ToolCall]) -> frozenset[int]:
    """Either of a call's marks shows that it is the same call, since ids are often missing or made up."""
    return frozenset(
        short_hash(call.name, sign)
        for call in calls
        for sign in (call.id, arguments_object(call.arguments))
        if sign != ""
    )


class Ends(NamedTuple):
    """The numbers of an input's first and last messages, with 0 for each that is not known."""

    length: int
    head: Sequence[int]
    tail: Sequence[int]
    is_whole: bool

    def between(self, start: int, end: int) -> Sequence[int]:
        tail_start = self.length - len(self.tail)
        if tail_start <= start and end <= self.length:
            return self.tail[start - tail_start : end - tail_start]
        known = dict(enumerate(self.head)) | dict(enumerate(self.tail, tail_start) if end > tail_start else ())
        return [known.get(place, 0) for place in range(start, end)]


_UNKNOWN = Ends(0, (), (), is_whole=False)


class Sketcher:
    """Give it every model call of a run, in order."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._ends: dict[str, Ends] = {}
        self._block = lru_cache(_BLOCKS_KEPT)(lambda first: _read_block(pool, first))

    def ends_of(self, call: EventFields) -> Ends:
        own = self._pool.numbers(call)
        stretches = [(each, self._ends.get(each.call_id)) for each in stretches_of(call, len(own)) if each.length]
        length = sum(stretch.length for stretch, _ in stretches)

        def numbers_in(start: int, end: int) -> "array[int]":
            found = array("i")
            for stretch, earlier in stretches:
                first, last = (min(max(0, at - stretch.at), stretch.length) + stretch.start for at in (start, end))
                found.extend(own[first:last] if not stretch.call_id else (earlier or _UNKNOWN).between(first, last))
            return found

        is_found = all(
            not stretch.call_id or (earlier and earlier.is_whole and stretch.start + stretch.length <= earlier.length)
            for stretch, earlier in stretches
        )
        is_all = is_found and (as_count(plain(call).get("n_msgs")) or 0) <= length
        ends = Ends(length, numbers_in(0, _HEAD), numbers_in(length - _TAIL, length), is_all)
        if length:
            self._ends[as_text(call.get("callId"))] = ends
        return ends

    def sketches(self, numbers: Iterable[int]) -> list[Sketch]:
        found = (self._block(number - number % _MESSAGES_A_BLOCK).get(number) for number in numbers if number)
        return list(filter(None, found))


def _read_block(pool: Pool, first: int) -> dict[int, Sketch]:
    bodies = pool.read(range(max(first, 1), first + _MESSAGES_A_BLOCK), whole=False)
    return {number: sketch_of(read_sent(body["message"])) for number, body in bodies}
