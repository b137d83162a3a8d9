"""Stores each message of a session's model inputs once, so that storage grows with what is new.

A stored call has `messageRanges`, pairs of first and last message numbers, in place of `messages`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, groupby
from typing import Final

import msgspec
from django.db.models import Q, TextField
from django.db.models.fields.json import KeyTransform
from django.db.models.functions import Cast, Length

from events_app.db import bulk, lookups
from events_app.models import ModelMessage
from events_app.storage import long_values
from events_app.storage.blobs import Files
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, EventFields
from runreel.schema.hashes import short_hash
from runreel.schema.values import Json, Record, encode
from sessions_app.models import Session

FIELD: Final = "messageRanges"
_SIZES_A_QUERY = 256
_MOST_RANGES = 50


def pool(session: Session, events: Sequence[EventData], files: Files) -> dict[int, str]:
    """Within a write transaction: replace each call's `messages`. Returns the new ones as JSON, by their call's seq."""
    calls = [
        event for event in events if event["type"] == EventType.LLM_CALL and isinstance(event.get("messages"), list)
    ]
    digests = [[short_hash(message) for message in call["messages"]] for call in calls]
    numbers = lookups.message_numbers(session, set(chain(*digests))) if session.message_count else {}
    rows = []
    introduced: dict[int, list[str]] = defaultdict(list)
    for call, call_digests in zip(calls, digests, strict=True):
        ranges: list[list[int]] = []
        for message, digest in zip(call.pop("messages"), call_digests, strict=True):
            if digest not in numbers:
                numbers[digest] = session.message_count = session.message_count + 1
                body = encode({"message": message}).decode()
                introduced[call["seq"]].append(body)
                if len(body) > long_values.LONG_TEXT:
                    body = encode(long_values.shorten({"message": message}, files)).decode()
                rows.append((numbers[digest], digest, body))
            if ranges and ranges[-1][1] + 1 == numbers[digest]:
                ranges[-1][1] += 1
            else:
                ranges.append([numbers[digest], numbers[digest]])
        call[FIELD] = ranges
    bulk.insert(ModelMessage, session.pk, ("number", "digest", "body"), rows)
    return {seq: "".join(bodies) for seq, bodies in introduced.items()}


def ranges_of(session: Session, event: EventFields) -> list[range]:
    """The numbers of a stored call's messages."""
    ranges: Json = event.get(FIELD)
    return [range(first, last + 1) for first, last in ranges] if _are_ranges(ranges, session.message_count) else []


def bodies_of(session: Session, numbers: Collection[int], whole: bool) -> dict[int, Record]:
    """By number. Each has its `message`, and `longValues` if that is cut short."""
    if not numbers:
        return {}
    stored = ModelMessage.objects.filter(_covering(sorted(numbers)), session=session)
    texts = stored.values_list("number", Cast("body", TextField()))
    bodies = {number: msgspec.json.decode(text) for number, text in texts}
    if whole:
        long_values.restore(session, list(bodies.values()))
    return bodies


def unpool(
    session: Session, events: Sequence[EventData], whole: bool, mask: Callable[[Json], Json] = lambda message: message
) -> None:
    """Put `messages` back, in place. Calls share the message objects, so do not change them."""
    calls = [(event, ranges_of(session, event)) for event in events if FIELD in event]
    bodies = bodies_of(session, set(chain(*{numbers for _, ranges in calls for numbers in ranges})), whole)
    messages = {number: mask(body.get("message")) for number, body in bodies.items()}
    cut = {number for number, body in bodies.items() if long_values.FIELD in body}
    for call, ranges in calls:
        if ranges or call[FIELD] == []:
            del call[FIELD]
            call["messages"] = [messages[number] for number in chain(*ranges)]
        if cut and not cut.isdisjoint(chain(*ranges)):
            call["cut"] = True


class Sizes:
    """How many bytes messages will take once read. The database measures them, a block at a time."""

    def __init__(self, session: Session, whole: bool) -> None:
        self._messages = ModelMessage.objects.filter(session=session)
        self._session, self._whole = session, whole
        self._blocks: dict[int, list[int]] = {}

    def of_call(self, call: EventFields) -> int:
        return self.of(ranges_of(self._session, call))

    def of(self, ranges: Iterable[range]) -> int:
        total = 0
        for numbers in ranges:
            for first in range(numbers.start - numbers.start % _SIZES_A_QUERY, numbers.stop, _SIZES_A_QUERY):
                total += sum(self._block(first)[max(0, numbers.start - first) : numbers.stop - first])
        return total

    def _block(self, first: int) -> list[int]:
        if first not in self._blocks:
            sizes = self._blocks[first] = [0] * _SIZES_A_QUERY
            stored = self._messages.filter(number__range=(first, first + _SIZES_A_QUERY - 1))
            # As `body__longValues`, Django would keep an exception, and through it each caller's page of events.
            figures = (Length(Cast("body", TextField())), KeyTransform(long_values.FIELD, "body"))
            for number, length, moved in stored.values_list("number", *figures):
                sizes[number - first] = length + self._whole * long_values.length_of({long_values.FIELD: moved})
        return self._blocks[first]


def _are_ranges(value: Json, count: int) -> bool:
    """A client can slip this field in through a long value of its own making."""
    return isinstance(value, list) and all(
        isinstance(numbers, list) and list(map(type, numbers)) == [int, int] and 1 <= numbers[0] <= numbers[1] <= count
        for numbers in value
    )


def _covering(numbers: list[int]) -> Q:
    """A condition for exactly these sorted numbers. Long runs go as ranges, or it could be too long for SQLite."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    runs.sort(key=len, reverse=True)
    ranges = (Q(number__range=(run[0], run[-1])) for run in runs[:_MOST_RANGES])
    return Q(*ranges, Q(number__in=list(chain(*runs[_MOST_RANGES:]))), _connector=Q.OR)
