"""A model call's whole input. The recorder writes only the new messages, and names the calls that had the others."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from runreel.schema.events import EventFields, plain
from runreel.schema.hashes import short_hash
from runreel.schema.values import Json, Record, as_count, as_list, as_records, as_text

T = TypeVar("T")

# A record can claim any number.
MOST_MESSAGES = 100_000
TOOLS, PARAMETERS = SETTINGS = "tools", "parameters"


class Pool(Protocol):
    """Where a run's model inputs are kept. Each message has a number, from 1."""

    def numbers(self, call: EventFields) -> Sequence[int]:
        """Of the messages that a call's event holds itself."""

    def read(self, numbers: Iterable[int], whole: bool) -> Iterator[tuple[int, Record]]:
        """In the order given, each as `{message}`, with `cut` if it is cut short. A number may stand for nothing."""

    def setting(self, call: EventFields, name: str) -> Json:
        """The `tools` or `parameters` that a call's event holds itself."""


class InlinePool:
    """For events that hold their inputs, as those of a file do."""

    def __init__(self, calls: Iterable[EventFields]) -> None:
        self._messages: list[Json] = []
        # By the identity of a call's list, which lasts since the run's events are all in memory.
        self._numbers: dict[int, list[int]] = {}
        by_digest: dict[int, int] = {}
        for messages in filter(None, (as_list(call.get("messages")) for call in calls)):
            numbers = self._numbers[id(messages)] = []
            for message in messages:
                numbers.append(by_digest.setdefault(short_hash(message), len(by_digest) + 1))
                if numbers[-1] > len(self._messages):
                    self._messages.append(message)

    def numbers(self, call: EventFields) -> Sequence[int]:
        return self._numbers.get(id(call.get("messages")), ())

    def read(self, numbers: Iterable[int], whole: bool) -> Iterator[tuple[int, Record]]:
        return ((at, {"message": self._messages[at - 1]}) for at in numbers if 0 < at <= len(self._messages))

    def setting(self, call: EventFields, name: str) -> Json:
        return plain(call).get(name)


def setting_from(name: str, pooled: list[Json]) -> Json:
    """A pool has an entry for each tool, and one for all the parameters."""
    return pooled if name == TOOLS else next(iter(pooled), None)


def same_as(setting: str) -> str:
    """The field that names an earlier call with the same `tools` or `parameters`, in place of them."""
    return f"same_{setting}"


class Reuse(NamedTuple):
    """From place `at`, an input has `length` messages of an earlier call's whole input, from its place `start`."""

    at: int
    call_id: str
    start: int
    length: int

    def as_json(self) -> Record:
        return {"at": self.at, "call_id": self.call_id, "from": self.start, "count": self.length}


def reuses_of(call: EventFields) -> list[Reuse]:
    """In the order of their places."""
    fields = plain(call)
    prefix = {"at": 0, "call_id": fields.get("repeats"), "from": 0, "count": fields.get("n_repeated")}
    found = []
    for entry in as_records(fields.get("reuses")) or [prefix]:
        at, start, length = (as_count(entry.get(name)) for name in ("at", "from", "count"))
        if at is not None and start is not None and length and (call_id := as_text(entry.get("call_id"))):
            found.append(Reuse(at, call_id, start, length))
    return sorted(found)


def whole_input(
    call: EventFields,
    earlier: Iterable[EventFields],
    own: Callable[[EventFields], Sequence[T]],
    last: int = MOST_MESSAGES,
) -> tuple[list[T | None], int]:
    """The last messages of a call's input, with None for each that the run lacks, and how many it has in all.

    `earlier` are the model calls' events before it, the latest first, and are read only as far as needed.
    `own` gives the messages that an event holds itself, in any form.
    """
    count = len(own(call)) + sum(reuse.length for reuse in reuses_of(call))
    messages: list[T | None] = [None] * min(count, last)
    # By call: the stretches of its input that are still wanted, each with its place in `messages`.
    wanted: dict[str, list[Reuse]] = defaultdict(list)

    def take(event: EventFields, stretches: list[Reuse]) -> None:
        written = own(event)
        for part in stretches_of(event, len(written)):
            for stretch in stretches:
                start, end = max(part.at, stretch.start), min(part.at + part.length, stretch.start + stretch.length)
                at, source, length = stretch.at + start - stretch.start, part.start + start - part.at, end - start
                if length > 0 and part.call_id:
                    wanted[part.call_id].append(Reuse(at, part.call_id, source, length))
                elif length > 0:
                    messages[at : at + length] = written[source : source + length]

    take(call, [Reuse(0, "", count - len(messages), len(messages))])
    for event in earlier if wanted else ():
        # A call's reply has its id too, and no input.
        if (call_id := as_text(event.get("callId"))) in wanted and (own(event) or reuses_of(event)):
            take(event, wanted.pop(call_id))
            if not wanted:
                break
    return messages, count


def stretches_of(call: EventFields, own_count: int) -> Iterator[Reuse]:
    """The stretches of an input, end to end. One that names no call is of the call's own messages."""
    at = used = 0
    for reuse in reuses_of(call):
        length = min(max(0, reuse.at - at), own_count - used)
        yield Reuse(at, "", used, length)
        yield reuse._replace(at=at + length)
        at, used = at + length + reuse.length, used + length
    yield Reuse(at, "", used, own_count - used)
