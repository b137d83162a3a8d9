"""OpenAI's Responses API, which lists thinking, calls and results as items with no role, beside its messages."""

from runreel.messages.attachments import images
from runreel.messages.message import ASSISTANT, TOOL, Message, Part, Thinking, ToolCall, ToolResult, Unknown
from runreel.messages.tools import first_given, result_in
from runreel.schema.values import Json, Record, as_records, as_str, as_text, first_of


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
