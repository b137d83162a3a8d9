"""OpenAI's Chat Completions API, with the fields that compatible servers add."""

from collections.abc import Iterable

from runreel.messages.attachments import inline_data, web_address
from runreel.messages.message import (
    TOOL,
    USER,
    Media,
    Message,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    arguments_text,
)
from runreel.messages.tools import read_call, result_in
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, first_of, present


def calls_in(message: Record) -> list[ToolCall]:
    listed = as_records(message.get("tool_calls")) or as_records([message.get("function_call")])
    # OpenInference wraps each call.
    return [read_call(as_dict(call.get("tool_call")) or call) for call in listed]


def thinking_in(message: Record) -> str:
    stated = as_str(first_of(message, "reasoning_content", "reasoning"))
    return stated or "\n\n".join([as_str(each.get("thinking")) for each in as_records(message.get("thinking_blocks"))])


def read_tool_message(message: Record) -> ToolResult:
    call_id = message.get("tool_call_id") or next(iter(as_list(message.get("tool_call_ids"))), None)
    return result_in(message, call_id, message.get("content"))


def write_messages(messages: Iterable[Message]) -> list[Record]:
    """As the API takes them."""
    written: list[Record] = []
    for message in messages:
        written += map(_write_result, message.results)
        blocks: list[Record] = []
        fields: Record = {}
        for part in message.parts:
            if type(part) is Thinking:
                fields |= write_part(part) or {}
            elif (type(part) is Text or message.role == USER) and (block := write_part(part)):
                blocks.append(block)
        is_plain = len(blocks) == 1 and blocks[0]["type"] == "text"
        if message.calls:
            fields["tool_calls"] = list(map(write_part, message.calls))
        if blocks or message.calls:
            written.append(
                {"role": message.role, "content": blocks[0]["text"] if is_plain else blocks or None, **fields}
            )
    return written


def write_part(part: Part) -> Record | None:
    """A block, a call, or the message's field for thinking. None for what the API would refuse."""
    match part:
        case Part(provider_only=True):
            return None
        case Text() if part.text.strip():
            return {"type": "text", "text": part.text}
        case Thinking() if "reasoning_content" in part.source:
            # A server that gives this field wants it back.
            return part.source
        case ToolCall() if part.source_type == "custom" and "custom" in part.source:
            return {"id": part.id, "type": "custom", "custom": {"name": part.name, "input": part.arguments}}
        case ToolCall():
            # Gemini's signature, where it is called in this form.
            signed = present(extra_content=part.source.get("extra_content"))
            return _write_call(part, arguments_text(part.arguments)) | signed
        case Media():
            return _write_attachment(part.attachments[0], as_dict(part.source.get("image_url")).get("detail"))
    is_own = part.source_type in ("input_audio", "file") and isinstance(part.source.get(part.source_type), dict)
    return part.source if is_own else None


def _write_attachment(attachment: Record, detail: Json) -> Record | None:
    inline = inline_data(attachment)
    if attachment["type"] == "image" and (inline or web_address(attachment)):
        return {"type": "image_url", "image_url": present(url=attachment["url"], detail=detail)}
    if inline and inline[0] == "application/pdf":
        return {"type": "file", "file": {"filename": attachment["fileName"], "file_data": attachment["url"]}}
    return None


def write_stored(message: Message) -> Record:
    """A message from `read_messages` as an event keeps it: in this form, but with all that the API would refuse."""
    written: Record = {"role": message.role}
    if len(message.parts) == 1 and type(only := message.parts[0]) is Text:
        # As most are.
        written["content"] = only.text
    elif results := message.results:
        return _write_result(results[0]) | ({"is_error": True} if results[0].is_error else {})
    else:
        others = [block for part in message.parts if (block := _stored_block(part)) is not None]
        fields = {
            "content": [{"type": "text", "text": message.text}, *others] if others else message.text,
            "reasoning": message.thinking,
            "tool_calls": [_write_call(call, call.arguments) for call in message.calls],
        }
        written |= {name: value for name, value in fields.items() if value}
    if message.id is not None:
        written["id"] = message.id
    return written


def _stored_block(part: Part) -> Record | None:
    """An image as an `image_url` block; as it came, any other part that has no field of its own."""
    if isinstance(part, Media) and (first := part.attachments[0])["type"] == "image" and "url" in first:
        return {"type": "image_url", "image_url": {"url": first["url"]}}
    return None if isinstance(part, (Text, Thinking, ToolCall)) and not part.provider_only else part.source


def _write_call(call: ToolCall, arguments: Json) -> Record:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _write_result(result: ToolResult) -> Record:
    return {"role": TOOL, "tool_call_id": result.call_id, "content": result.content}
