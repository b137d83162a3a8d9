"""Says that a recording lacks something, or holds a guess."""

from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent


def warning(code: str, text: str, timestamp: int) -> RawEvent:
    """`text` names the remedy. A session shows each `code` once."""
    return {"type": EventType.WARNING, "id": f"warning:{code}", "timestamp": timestamp, "code": code, "content": text}
