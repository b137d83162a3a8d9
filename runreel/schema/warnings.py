"""Says that a recording lacks something, or holds a guess."""

from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, RawEvent


def warning(code: str, text: str, timestamp: int) -> RawEvent:
    """`text` names the remedy. A session shows each `code` once."""
    return {"type": EventType.WARNING, "id": f"warning:{code}", "timestamp": timestamp, "code": code, "content": text}


def lasting_warning(code: str, text: str, timestamp: int) -> RawEvent:
    """About a whole run, not one moment of it. Said again at another time, it is a duplicate."""
    return warning(code, text, timestamp) | {"timeEstimated": True}


def is_warning(event: EventData) -> bool:
    """An agent's own event of that type, which has no code, is an ordinary one."""
    return event["type"] == EventType.WARNING and all(isinstance(event.get(name), str) for name in ("code", "content"))
