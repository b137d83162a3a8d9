"""Anthropic's Messages API."""

from collections.abc import Iterable

from runreel.messages.content import words_in
from runreel.messages.message import ASSISTANT, SYSTEM, USER, Message, Part, Text, Thinking, arguments_object
from runreel.messages.tools import read_call, read_result
from runreel.schema.values import Record, first_of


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
    """Words, calls and results, with roles that alternate. The system prompt goes beside these, so it is left out."""
    written: list[Record] = []
    for message in messages:
        if message.role == SYSTEM or not (blocks := _blocks_of(message)):
            continue
        role = ASSISTANT if message.role == ASSISTANT else USER
        if written and written[-1]["role"] == role:
            written[-1]["content"] += blocks
        else:
            written.append({"role": role, "content": blocks})
    return written


def _blocks_of(message: Message) -> list[Record]:
    """The API wants results first, and refuses empty text."""
    results = [
        {"type": "tool_result", "tool_use_id": each.call_id, "content": each.content, "is_error": bool(each.is_error)}
        for each in message.results
    ]
    texts = [{"type": "text", "text": part.text} for part in message.parts if isinstance(part, Text) and part.text]
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call.arguments)}
        for call in message.calls
    ]
    return [*results, *texts, *calls]
