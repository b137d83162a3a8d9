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
        event_id = f"retraction:{short_hash(some):x}"
        yield {
            "sessionId": session_id,
            "type": EventType.RETRACTION,
            "id": event_id,
            "timestamp": timestamp,
            "ids": some,
        }


def retracted_by(event: EventData) -> list[str]:
    return list(map(as_text, as_list(event.get("ids")))) if event["type"] == EventType.RETRACTION else []
