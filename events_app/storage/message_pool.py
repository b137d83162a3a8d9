"""Stores each message of a session's model inputs once, so that storage grows with what is new.

A stored call has `messageRanges`, pairs of first and last message numbers, in place of `messages`. Each tool's
definition and each set of parameters is kept like a message, and `settingRanges` has their ranges by field.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, groupby
from typing import Final

import msgspec
from django.db.models import Q, TextField
from django.db.models.functions import Cast

from events_app.db import bulk, lookups
from events_app.models import ModelMessage
from events_app.storage import long_values
from events_app.storage.blobs import Files
from runreel.analysis.model_inputs import PARAMETERS, SETTINGS, setting_from
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, EventFields, plain
from runreel.schema.hashes import short_hash
from runreel.schema.values import Json, Record, as_dict, as_list, encode
from sessions_app.models import Session

FIELD: Final = "messageRanges"
SETTINGS_FIELD: Final = "settingRanges"
_MESSAGES = "messages"
_POOLED = (_MESSAGES, *SETTINGS)
_SIZES_A_QUERY = 256
_MOST_RANGES = 50


def pool(session: Session, events: Sequence[EventData], files: Files) -> dict[int, str]:
    """Within a write transaction: replace each call's input. Returns the new JSON, by each changed event's seq."""
    introduced: dict[int, list[str]] = {}
    lists: list[tuple[Record, str, list[Json]]] = []
    for event in map(plain, events):
        if SETTINGS_FIELD in event:
            event["clientSettingRanges"], introduced[event["seq"]] = event.pop(SETTINGS_FIELD), []
        if event["type"] == EventType.LLM_CALL:
            lists += ((event, name, values) for name in _POOLED if (values := _taken(event, name)) is not None)
    digests = [list(map(short_hash, values)) for _, _, values in lists]
    numbers = lookups.message_numbers(session, set(chain(*digests))) if session.message_count else {}
    rows = []
    for (call, name, values), call_digests in zip(lists, digests, strict=True):
        ranges: list[list[int]] = []
        bodies = introduced.setdefault(call["seq"], [])
        for message, digest in zip(values, call_digests, strict=True):
            if digest not in numbers:
                numbers[digest] = session.message_count = session.message_count + 1
                bodies.append(body := encode({"message": message}).decode())
                if len(body) > long_values.LONG_TEXT:
                    body = encode(long_values.shorten({"message": message}, files)).decode()
                rows.append((numbers[digest], digest, body))
            if ranges and ranges[-1][1] + 1 == numbers[digest]:
                ranges[-1][1] += 1
            else:
                ranges.append([numbers[digest], numbers[digest]])
        if name == _MESSAGES:
            call[FIELD] = ranges
        else:
            call.setdefault(SETTINGS_FIELD, {})[name] = ranges
    bulk.insert(ModelMessage, session.pk, ("number", "digest", "body"), rows)
    return {seq: "".join(bodies) for seq, bodies in introduced.items()}


def _taken(call: Record, name: str) -> list[Json] | None:
    """Takes a field out of a call, as a list, if it has the shape that is pooled."""
    if name == PARAMETERS:
        return [call.pop(name)] if isinstance(call.get(name), dict) else None
    return call.pop(name) if isinstance(call.get(name), list) else None


def ranges_of(session: Session, event: EventFields, name: str = _MESSAGES) -> list[range]:
    """The numbers of a stored call's `messages`, `tools` or `parameters`."""
    ranges: Json = event.get(FIELD) if name == _MESSAGES else as_dict(event.get(SETTINGS_FIELD)).get(name)
    return _ranges_in(ranges, session.message_count)


def all_ranges_of(session: Session, event: EventFields) -> list[range]:
    if SETTINGS_FIELD not in event:
        return ranges_of(session, event)
    return [numbers for name in _POOLED for numbers in ranges_of(session, event, name)]


def is_pooled(event: EventFields) -> bool:
    return FIELD in event or SETTINGS_FIELD in event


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
    """Put the inputs back, in place. Calls share the message objects, so do not change them."""
    calls = [(event, all_ranges_of(session, event)) for event in events if is_pooled(event)]
    bodies = bodies_of(session, set(chain(*{numbers for _, ranges in calls for numbers in ranges})), whole)
    messages = {number: mask(body.get("message")) for number, body in bodies.items()}
    cut = {number for number, body in bodies.items() if long_values.FIELD in body}
    for call, ranges in calls:
        settings = as_dict(call.get(SETTINGS_FIELD))
        if (own := ranges_of(session, call) if settings else ranges) or call.get(FIELD) == []:
            del call[FIELD]
            call["messages"] = [messages[number] for number in chain(*own)]
        for name in settings.keys() & SETTINGS:
            values = [messages[number] for number in chain(*ranges_of(session, call, name))]
            plain(call)[name] = setting_from(name, values)
        call.pop(SETTINGS_FIELD, None)
        if cut and not cut.isdisjoint(chain(*ranges)):
            call["cut"] = True


class Sizes:
    """How many bytes messages will take once read. The database measures them, a block at a time."""

    def __init__(self, session: Session, whole: bool) -> None:
        self._session, self._whole = session, whole
        self._blocks: dict[int, list[int]] = {}

    def of_call(self, call: EventFields) -> int:
        return self.of(all_ranges_of(self._session, call))

    def of(self, ranges: Iterable[range]) -> int:
        total = 0
        for numbers in ranges:
            for first in range(numbers.start - numbers.start % _SIZES_A_QUERY, numbers.stop, _SIZES_A_QUERY):
                total += sum(self._block(first)[max(0, numbers.start - first) : numbers.stop - first])
        return total

    def _block(self, first: int) -> list[int]:
        if first not in self._blocks:
            sizes = self._blocks[first] = [0] * _SIZES_A_QUERY
            for number, length, moved in lookups.message_sizes(self._session, first, first + _SIZES_A_QUERY - 1):
                if moved and self._whole:
                    length += long_values.length_of({long_values.FIELD: msgspec.json.decode(moved)})
                sizes[number - first] = length
        return self._blocks[first]


def _ranges_in(value: Json, count: int) -> list[range]:
    """A client can slip this field in through a long value of its own making."""
    ranges = []
    for pair in as_list(value):
        first, last = pair if type(pair) is list and len(pair) == 2 else (0, 0)
        if not (type(first) is type(last) is int and 1 <= first <= last <= count):
            return []
        ranges.append(range(first, last + 1))
    return ranges


def _covering(numbers: list[int]) -> Q:
    """A condition for exactly these sorted numbers. Long runs go as ranges, or it could be too long for SQLite."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    runs.sort(key=len, reverse=True)
    ranges = (Q(number__range=(run[0], run[-1])) for run in runs[:_MOST_RANGES])
    return Q(*ranges, Q(number__in=list(chain(*runs[_MOST_RANGES:]))), _connector=Q.OR)
