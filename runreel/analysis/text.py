"""What an event says."""

from collections.abc import Iterable

from runreel.messages.content import text_of
from runreel.schema.ansi import without_escape_codes
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, EventFields
from runreel.schema.values import as_text


def chat_text(event: EventData) -> str:
    content = event.get("content")
    return text_of(content) or text_of(event.get("contents")) or as_text(content or None, indent=2)


def current_revisions(events: Iterable[EventData]) -> list[EventData]:
    """Of events in replay order, each id's last revision, in the place of its first."""
    return list({as_text(event["id"]): event for event in events}.values())


def standing_deltas(events: Iterable[EventData]) -> list[EventData]:
    """Of a message's events in replay order, the deltas from its last rollback on."""
    deltas = current_revisions(event for event in events if event["type"] == EventType.CHAT_DELTA)
    return deltas[max((at for at, event in enumerate(deltas) if event.get("rollback") is True), default=0) :]


def streamed_output(events: Iterable[EventData]) -> str:
    """The terminal output among a call's events, which are in replay order."""
    chunks = current_revisions(event for event in events if event["type"] == EventType.TERMINAL_UPDATE)
    return "".join(as_text(chunk.get("content")) for chunk in chunks)


def score_text(event: EventData) -> str:
    judged = f"{as_text(event.get('name'))}: {as_text(event.get('value'))}"
    return f"{judged} · {comment}" if (comment := as_text(event.get("comment"))) else judged


def traceback_of(event: EventFields) -> str:
    """Also from a list of lines, as `traceback.format_exception` and Jupyter give."""
    traceback = event.get("traceback")
    lines = traceback if isinstance(traceback, list) else [traceback]
    return without_escape_codes("\n".join(as_text(line).rstrip("\n") for line in lines))


def reply_text(event: EventFields) -> str:
    """The words on a model call's own row. With `saidApart` they are messages further on, after its thinking."""
    return "" if event.get("saidApart") is True else text_of(event.get("output"))
