"""Anthropic's Messages API."""

from collections.abc import Iterable

from runreel.messages.attachments import inline_data, web_address
from runreel.messages.content import words_in
from runreel.messages.message import (
    ASSISTANT,
    USER,
    Media,
    Message,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    arguments_object,
)
from runreel.messages.tools import read_call, read_result
from runreel.schema.values import Json, Record, as_records, first_of

_OWN_BLOCKS = ("redacted_thinking", "search_result", "container_upload", "compaction")
_MEDIA_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")


def read_part(kind: str, block: Record) -> Part | None:
    if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
        return read_call(block, provider_only=kind != "tool_use")
    if kind.endswith("tool_result"):
        return read_result(block, provider_only=kind != "tool_result")
    if kind in ("thinking", "redacted_thinking"):
        text = words_in(first_of(block, "content", "thinking", "text"))
        return Thinking(text, is_encrypted=not text, source=block, provider_only=kind != "thinking")
    return None


def write_messages(messages: Iterable[Message]) -> list[Record]:
    """With roles that alternate. The opening system prompt goes beside these; a later one becomes the user's words."""
    written: list[Record] = []
    for message in messages:
        # The API wants results first.
        parts = sorted(message.parts, key=lambda part: type(part) is not ToolResult or part.provider_only)
        if not (blocks := [block for part in parts if (block := write_part(part))]):
            continue
        role = ASSISTANT if message.role == ASSISTANT else USER
        if written and written[-1]["role"] == role:
            written[-1]["content"] += blocks
        else:
            written.append({"role": role, "content": blocks})
    return written


def write_part(part: Part) -> Record | None:
    """None for what the API would refuse, such as blank text, or thinking that it did not sign."""
    if _is_own(part):
        return _uncached(part.source)
    match part:
        case Part(provider_only=True):
            return None
        case Text() if part.text.strip():
            return {"type": "text", "text": part.text}
        case ToolCall():
            return {"type": "tool_use", "id": part.id, "name": part.name, "input": arguments_object(part.arguments)}
        case ToolResult():
            outcome = {"content": _content_of(part), "is_error": bool(part.is_error)}
            return {"type": "tool_result", "tool_use_id": part.call_id, **outcome}
        case Media():
            return _write_attachment(part.attachments[0])
    return None


def _is_own(part: Part) -> bool:
    """Whether it came from this API, and goes back as it came."""
    kind = part.source_type
    if kind == "thinking":
        return bool(part.source.get("signature")) and "thinking" in part.source
    if kind in ("image", "document"):
        return isinstance(part.source.get("source"), dict)
    return kind in _OWN_BLOCKS or (part.provider_only and kind.endswith(("_tool_use", "_tool_result")))


def _uncached(block: Record) -> Record:
    """A request may have four cache marks, and whoever sends these messages sets their own."""
    return {name: value for name, value in block.items() if name != "cache_control"}


def _content_of(result: ToolResult) -> Json:
    if "tool_use_id" in result.source and (blocks := as_records(result.source.get("content"))):
        return [_uncached(block) for block in blocks if block.get("type") != "text" or words_in(block.get("text"))]
    if files := list(filter(None, map(_write_attachment, result.attachments or ()))):
        return [*filter(None, [write_part(Text(result.content))]), *files]
    return result.content


def _write_attachment(attachment: Record) -> Record | None:
    if (inline := inline_data(attachment)) and inline[0] in _MEDIA_TYPES:
        kind = "image" if inline[0].startswith("image/") else "document"
        return {"type": kind, "source": {"type": "base64", "media_type": inline[0], "data": inline[1]}}
    url = web_address(attachment)
    return {"type": attachment["type"], "source": {"type": "url", "url": url}} if url else None
