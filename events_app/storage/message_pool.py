"""Stores each message of a session's model inputs once, so that storage grows with what is new.

A stored call has `messageRanges`, pairs of first and last message numbers, in place of `messages`.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Final

import msgspec
from django.db.models import Q, TextField
from django.db.models.functions import Cast

from events_app.db import bulk, lookups
from events_app.models import ModelMessage
from events_app.storage import long_values
from events_app.storage.blobs import Files
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData
from runreel.schema.hashes import short_hash
from runreel.schema.values import Json, Record, encode
from sessions_app.models import Session

FIELD: Final = "messageRanges"
_USUAL_MESSAGE_BYTES = 4096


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


def unpool(session: Session, events: Sequence[EventData], whole: bool) -> None:
    """Put `messages` back, in place. Calls share the message objects, so do not change them."""
    calls = [event for event in events if _are_ranges(event.get(FIELD), session.message_count)]
    ranges = sorted({(first, last) for call in calls for first, last in call[FIELD]})
    bodies: dict[int, Record] = {}
    if ranges:
        stored = ModelMessage.objects.filter(_covering(ranges), session=session)
        texts = stored.values_list("number", Cast("body", TextField()))
        bodies = {number: msgspec.json.decode(text) for number, text in texts}
    if whole:
        long_values.restore(session, list(bodies.values()))
    for call in calls:
        found = [bodies[number] for first, last in call.pop(FIELD) for number in range(first, last + 1)]
        call["messages"] = [body.get("message") for body in found]
        if any(long_values.FIELD in body for body in found):
            call["cut"] = True


def likely_size(event: EventData) -> int:
    """Roughly how many bytes `unpool` will add to a call."""
    ranges = event[FIELD] if _are_ranges(event[FIELD], 2**31) else []
    return sum(last - first + 1 for first, last in ranges) * _USUAL_MESSAGE_BYTES


def _are_ranges(value: Json, count: int) -> bool:
    """A client can slip this field in through a long value of its own making."""
    return isinstance(value, list) and all(
        isinstance(numbers, list) and list(map(type, numbers)) == [int, int] and 1 <= numbers[0] <= numbers[1] <= count
        for numbers in value
    )


def _covering(ranges: list[tuple[int, int]]) -> Q:
    """A condition that takes in all these sorted ranges, and is short enough for SQLite."""
    joined = [list(ranges[0])]
    for first, last in ranges:
        if first <= joined[-1][1] + 1 or len(joined) == 100:
            joined[-1][1] = max(joined[-1][1], last)
        else:
            joined.append([first, last])
    return Q(*(Q(number__range=numbers) for numbers in joined), _connector=Q.OR)
