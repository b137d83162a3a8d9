"""Reads the messages of a recorded request, keeping what is needed to send them again."""

import msgspec

from runreel.messages import openai_responses
from runreel.messages.content import words_in
from runreel.messages.message import ASSISTANT, SYSTEM, TOOL, USER, Media, Message, Part, Text, Thinking, ToolResult
from runreel.messages.reading import read_message, read_parts, role_of
from runreel.schema.values import Json, Record, as_records, as_str, as_text, encode, first_of


def read_sent(sent: Json) -> Message:
    """Its role is one of the four, or "" for an item that has none. A result's `content` is text."""
    record = _with_role(sent if isinstance(sent, dict) else {"content": words_in(sent)})
    message = read_message(record)
    if message.role == ASSISTANT and "role" in record:
        message.parts = _with_whole_sources(record, message.parts)
    message.parts = [
        _as_words(part) if type(part) is ToolResult and not part.provider_only else part for part in message.parts
    ]
    return message


def _with_role(sent: Record) -> Record:
    # LangChain's messages have their role as their `type`.
    role = role_of(sent) or role_of({"role": sent.get("type")})
    if role not in (SYSTEM, USER, ASSISTANT, TOOL):
        if not (first_of(sent, "role", "parts") or ("content" in sent and sent.get("type", "message") == "message")):
            # One of Gemini's parts can stand for a message.
            return sent if sent.get("type") else {"role": USER, "parts": [sent]}
        role = USER
    if role == TOOL and "parts" in sent:
        role = USER
    content = sent.get("content")
    if role != TOOL and isinstance(content, dict) and not first_of(content, "type", "text", "parts"):
        return sent | {"role": role, "content": as_text(content)}
    return sent if sent.get("role") == role else sent | {"role": role}


def _with_whole_sources(sent: Record, parts: list[Part]) -> list[Part]:
    """Some of what an API wants back is in the message's own fields, and in no block."""
    if sent.get("type") == "message" and as_str(sent.get("id")).startswith("msg_") and "model" not in sent:
        return [msgspec.structs.replace(part, source=sent) if type(part) is Text else part for part in parts]
    signed = read_parts(as_records(sent.get("thinking_blocks")))
    if not signed and (thought := as_str(sent.get("reasoning_content"))):
        signed = [Thinking(thought, source={"reasoning_content": thought})]
    return [*signed, *(part for part in parts if part.source or type(part) is not Thinking)] if signed else parts


def _as_words(result: ToolResult) -> ToolResult:
    content = result.content
    parts = read_parts(content) if isinstance(content, list) and content == as_records(content) else []
    blocks = Message(TOOL, parts)
    if parts and all(part.source_type for part in parts) and any(type(part) in (Text, Media) for part in parts):
        return msgspec.structs.replace(result, content=blocks.text, attachments=blocks.attachments)
    return msgspec.structs.replace(result, content=compact_text(content))


def compact_text(value: Json) -> str:
    """A value as a library most often sends it."""
    return value or "" if value is None or isinstance(value, str) else encode(value).decode()


def is_item(sent: Json) -> bool:
    """Whether it is one piece of a reply, as the Responses API lists them, and no message of its own."""
    return isinstance(sent, dict) and not role_of(sent) and bool(openai_responses.role_of_item(sent))
