"""A few words for what has no view of its own: a record of any type, or a message of a model's input."""

import re
from typing import cast

from runreel.messages.content import words_in
from runreel.messages.message import Media, Part, Text, Thinking, ToolCall, ToolResult
from runreel.messages.reading import read_message
from runreel.schema.events import EventFields
from runreel.schema.values import Json, Record, as_dict, as_text, first_of, one_line, strings_in

_LENGTH = 160
_ENVELOPE = {"id", "sessionId", "seq", "type", "timestamp", "sender", "clientSeq", "folded", "hidden", "cut"}
_ENVELOPE |= {"agentId", "parentActionId", "sourceTimestamp", "timeEstimated", "longValues", "spanId", "traceId"}
_ENVELOPE |= {"copied"}
_NAMING = ("model", "fileName", "path", "title", "brief", "description", "name", "text", "content")
# Times, UUIDs and the ids of calls tell a reader nothing.
_NO_WORDS = re.compile(r"\d{4}-\d\d-\d\dT[\d:.+Z-]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:toolu|call|msg)_\w+")


def own_fields(event: EventFields) -> Record:
    return {name: value for name, value in sorted(event.items()) if name not in _ENVELOPE}


def record_gist(event: EventFields) -> str:
    """Its name or its words, or else its first few values. Its status is left to the caller."""
    if named := first_of(event, *_NAMING):
        return one_line(as_text(named), _LENGTH)
    fields = {name: value for name, value in own_fields(event).items() if name not in ("status", "queueStatus")}
    inner = as_dict(fields.get("data")) or fields
    values = [first_of(inner, "error", "message", *_NAMING), fields]
    telling = (text for text in strings_in(values) if text.strip() and not _NO_WORDS.fullmatch(text))
    words = [text for text in dict.fromkeys(telling) if text != event.get("type")][:3]
    if not words:
        words = [f"{name}: {as_text(value)}" for name, value in inner.items() if isinstance(value, int | float)][:3]
    return one_line(" · ".join(words), _LENGTH)


def message_gist(message: Json) -> str:
    parts = read_message(message).parts if isinstance(message, dict) else [Text(as_text(message))]
    # Thinking comes first, and would crowd out what was said and called.
    shown = [part for part in parts if not isinstance(part, Thinking)] or parts
    return one_line(" · ".join(filter(None, (one_line(_part_gist(part), _LENGTH) for part in shown[:8]))), _LENGTH)


def _part_gist(part: Part) -> str:
    match part:
        case Text() | Thinking():
            return part.text or part.source_type
        case ToolCall():
            return f"→ {part.name} {as_text(part.arguments or None)}"
        case ToolResult():
            return f"← {words_in(part.content)}"
        case Media():
            return " ".join(
                f"[{as_text(first_of(each, 'fileName', 'contentType', 'type'))}]" for each in part.attachments
            )
    return f"[{part.source_type}] {record_gist(cast(EventFields, part.source))}"
