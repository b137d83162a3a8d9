"""OpenAI's Responses API, which lists thinking, calls and results as items with no role, beside its messages."""

from collections.abc import Iterable

from runreel.messages.attachments import images, inline_data, web_address
from runreel.messages.message import (
    ASSISTANT,
    TOOL,
    USER,
    Media,
    Message,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Unknown,
    arguments_text,
)
from runreel.messages.tools import first_given, result_in
from runreel.schema.values import Json, Record, as_records, as_str, as_text, first_of

_OWN_ITEMS: tuple[str, ...] = ("compaction", "item_reference", "additional_tools", "mcp_list_tools")
_OWN_ITEMS += ("mcp_approval_request", "mcp_approval_response")


def items_in(response: Record) -> list[Record]:
    return as_records(response.get("output"))


def role_of_item(item: Record) -> str:
    kind = as_str(item.get("type"))
    if kind == "reasoning" or kind.endswith("_call"):
        return ASSISTANT
    return TOOL if kind.endswith("_output") else ""


def is_of_own_tool(item: Record) -> bool:
    """Whether it is a call or a result of a tool that the agent defined, and not of a built-in one."""
    return as_str(item.get("type")).removesuffix("_output") in ("function_call", "custom_tool_call")


def read_item(item: Record) -> Message:
    role = role_of_item(item)
    if role == TOOL:
        output = first_given(item, "output", "tools")
        return Message(role, [result_in(item, item.get("call_id"), output, not is_of_own_tool(item))])
    if role == ASSISTANT:
        return Message(role, _thinking(item) if item["type"] == "reasoning" else [_call(item)])
    return Message(role, [Unknown(source=item)])


def _thinking(item: Record) -> list[Part]:
    pieces = [*_listed(item.get("summary")), *_listed(item.get("content"))]
    if not pieces:
        return [Thinking("", is_encrypted=True, source=item)]
    texts = (as_str(piece.get("text")) if isinstance(piece, dict) else as_text(piece) for piece in pieces)
    return [Thinking(text, source=item) for text in texts if text]


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _call(item: Record) -> ToolCall:
    kind, call_id = item["type"], as_text(first_of(item, "call_id", "id"))
    name = as_text(item.get("name") or kind.removesuffix("_call"))
    arguments = first_given(item, "arguments", "input", "action")
    call = ToolCall(call_id, name, arguments, source=item, provider_only=not is_of_own_tool(item))
    if "call_id" not in item and kind != "function_call":
        # The provider ran this call, so no output follows it.
        call.result = ToolResult(
            call_id,
            first_of(item, "output", "results", "outputs", "error") or "",
            is_error=item.get("status") == "failed" or bool(item.get("error")),
            attachments=(images([item.get("result")]) or None) if kind == "image_generation_call" else None,
        )
    return call


def write_messages(messages: Iterable[Message]) -> list[Record]:
    """The items of a request's `input`."""
    items: list[Record] = []
    custom_calls: set[str] = set()
    for message in messages:
        blocks: list[Record] = []
        for written in filter(None, map(write_part, message.parts)):
            if written["type"].startswith("input_"):
                blocks += [written] if message.role == USER or "text" in written else []
                continue
            items += _write_words(message.role, blocks)
            blocks = []
            if written["type"] == "custom_tool_call":
                custom_calls.add(written["call_id"])
            elif written["type"] == "function_call_output" and written["call_id"] in custom_calls:
                written["type"] = "custom_tool_call_output"
            # One item can be read as several parts.
            if not (items and items[-1] is written):
                items.append(written)
        items += _write_words(message.role, blocks)
    return items


def write_part(part: Part) -> Record | None:
    """An item, or a block of a message. None for what the API would refuse."""
    if _is_own(part):
        return part.source
    match part:
        case Part(provider_only=True):
            return None
        case Text() if part.text.strip():
            return {"type": "input_text", "text": part.text}
        case ToolCall() if part.source_type == "custom_tool_call":
            return part.source | {"call_id": part.id, "name": part.name}
        case ToolCall():
            # Reasoning is taken back only with the id of the item that followed it.
            own = part.source if part.source_type == "function_call" and "call_id" in part.source else {}
            call = {"call_id": part.id, "name": part.name, "arguments": arguments_text(part.arguments)}
            return own | {"type": "function_call", **call}
        case ToolResult():
            files = list(filter(None, map(_write_attachment, part.attachments or ())))
            output = [*filter(None, [write_part(Text(part.content))]), *files] if files else part.content
            return {"type": "function_call_output", "call_id": part.call_id, "output": output}
        case Media():
            return _write_attachment(part.attachments[0])
    return None


def _is_own(part: Part) -> bool:
    """Whether it came from this API, and goes back as it came."""
    kind = part.source_type
    if kind in ("input_image", "input_file"):
        return not as_str(first_of(part.source, "image_url", "file_data")).startswith("blob:")
    if kind in ("reasoning", "message"):
        return "id" in part.source and (kind == "message" or "summary" in part.source)
    return kind in _OWN_ITEMS or (part.provider_only and bool(role_of_item(part.source)))


def _write_words(role: str, blocks: list[Record]) -> list[Record]:
    if role == ASSISTANT or (len(blocks) == 1 and "text" in blocks[0]):
        return [{"role": role, "content": block["text"]} for block in blocks]
    return [{"role": role, "content": blocks}] if blocks else []


def _write_attachment(attachment: Record) -> Record | None:
    inline, address = inline_data(attachment), web_address(attachment)
    if attachment["type"] == "image" and (inline or address):
        return {"type": "input_image", "image_url": attachment["url"], "detail": "auto"}
    if inline:
        return {"type": "input_file", "filename": attachment["fileName"], "file_data": attachment["url"]}
    return {"type": "input_file", "file_url": address} if address else None
