"""Short numbers that stand for ids and values, in indexes and in the player."""

import msgspec
from xxhash import xxh3_64_intdigest

from runreel.schema.event_types import EventType
from runreel.schema.events import EventData
from runreel.schema.values import Json, dump_ascii

_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def short_hash(*parts: Json) -> int:
    """A non-zero number for these values that fits both a database column and a JavaScript number."""
    try:
        encoded = _encode_sorted(parts)
    except UnicodeEncodeError:
        # A value straight from a log or a request may hold half a surrogate pair.
        encoded = dump_ascii(parts)
    return xxh3_64_intdigest(encoded) >> 11 or 1


def event_id_hash(event_id: Json) -> int:
    return short_hash("event", event_id)


def tool_call_id_hash(action_id: Json) -> int:
    """0 if there is no id."""
    return 0 if action_id in (None, "") else short_hash(False, action_id)


def model_call_id_hash(call_id: Json) -> int:
    return 0 if call_id in (None, "") else short_hash(True, call_id)


def call_id_hash(event: EventData) -> int:
    """For the call that an event names."""
    if event["type"] == EventType.LLM_CALL:
        return model_call_id_hash(event.get("callId"))
    return tool_call_id_hash(event.get("actionId"))
