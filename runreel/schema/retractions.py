"""Takes back earlier events. The log keeps them, and no reader is given them any more."""

from collections.abc import Iterator, Sequence

from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, RawEvent
from runreel.schema.hashes import short_hash
from runreel.schema.values import as_list, as_text

# Keeps one well under the size at which an event's values are moved out of its row.
_IDS_AN_EVENT = 500


def retractions(session_id: str, ids: Sequence[str], timestamp: int) -> Iterator[RawEvent]:
    """A later event with one of these ids stands again."""
    for at in range(0, len(ids), _IDS_AN_EVENT):
        some = list(ids[at : at + _IDS_AN_EVENT])
        yield _retraction(session_id, f"{short_hash(some):x}", timestamp) | {"ids": some}


def end_of_provisional(session_id: str, timestamp: int) -> RawEvent:
    """Goes before the first event of the fuller record."""
    return _retraction(session_id, "provisional", timestamp) | {"provisional": True}


def absorption(session_id: str, stray: str, timestamp: int) -> RawEvent:
    """Goes after a subagent's events, in case an earlier import made them a session of their own."""
    return _retraction(session_id, stray, timestamp) | {"absorbs": stray}


def _retraction(session_id: str, name: str, timestamp: int) -> RawEvent:
    return {"sessionId": session_id, "type": EventType.RETRACTION, "id": f"retraction:{name}", "timestamp": timestamp}


def retracted_by(event: EventData) -> list[str]:
    return list(map(as_text, as_list(event.get("ids")))) if event["type"] == EventType.RETRACTION else []
