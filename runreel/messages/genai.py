"""The messages of OpenTelemetry's GenAI conventions, and OpenInference's images."""

from runreel.messages.attachments import image_at
from runreel.messages.content import words_in
from runreel.messages.message import Media, Message, Part, Text, Thinking, ToolCall, ToolResult
from runreel.messages.tools import read_call, read_result
from runreel.schema.values import Record, as_dict, as_str, first_of, present


def read_part(kind: str, block: Record) -> Part | None:
    if kind == "tool_call":
        return read_call(block)
    if kind == "tool_call_response":
        return read_result(block)
    if kind == "server_tool_call":
        details = as_dict(block.get(kind))
        return read_call({"arguments": details} | details | block, provider_only=True)
    if kind == "server_tool_call_response":
        return read_result({"response": block.get(kind)} | block, provider_only=True)
    if kind == "reasoning":
        return Thinking(words_in(first_of(block, "content", "thinking", "text")), source=block)
    if url := _image_url(block):
        return Media([image_at(url)], source=block)
    return None


def _image_url(block: Record) -> str:
    media_type = as_str(block.get("mime_type"))
    if not (media_type.startswith("image/") or block.get("modality") == "image"):
        return as_str(first_of(as_dict(block.get("image")).get("image"), "url"))
    data = as_str(block.get("content"))
    return f"data:{media_type or 'image/png'};base64,{data}" if data else as_str(block.get("uri"))


def write_message(message: Message, finish_reason: str | None = None) -> Record:
    """Words, thinking, calls and results."""
    parts = [written for part in message.parts if not part.provider_only and (written := _write_part(part))]
    return present(role=message.role, parts=parts, id=message.id, finish_reason=finish_reason)


def _write_part(part: Part) -> Record | None:
    match part:
        case Text():
            return {"type": "text", "content": part.text}
        case Thinking():
            return {"type": "reasoning", "content": part.text}
        case ToolCall():
            return {"type": "tool_call", "id": part.id, "name": part.name, "arguments": part.arguments}
        case ToolResult():
            return {"type": "tool_call_response", "id": part.call_id, "response": part.content}
    return None
