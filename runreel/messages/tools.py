"""The fields of a tool call and of its result. Libraries mix the providers' spellings, so each form takes them all."""

from runreel.messages.message import ToolCall, ToolResult
from runreel.schema.values import Json, Record, as_dict, as_str, as_text, first_of

_CONTENT = ("response", "result", "content")


def read_call(call: Record, provider_only: bool = False) -> ToolCall:
    function = as_dict(call.get("function") or call.get("custom")) or call
    call_id, name = as_text(first_of(call, "id", "toolUseId")), as_text(function.get("name"))
    arguments = first_given(function, "arguments", "args", "input")
    return ToolCall(call_id, name, arguments, source=call, provider_only=provider_only)


def read_result(block: Record, provider_only: bool = False) -> ToolResult:
    """A result that is one part of a message."""
    content = first_of(block, *_CONTENT) or first_given(block, *_CONTENT)
    result = result_in(block, first_of(block, "tool_use_id", "id", "toolUseId"), content, provider_only)
    if block.get("status") == "error":
        result.is_error = True
    return result


def result_in(holder: Record, call_id: Json, content: Json, provider_only: bool = False) -> ToolResult:
    """A result with this id and content, and whatever else its block, message or item says of it."""
    stated = holder.get("is_error")
    return ToolResult(
        as_text(call_id),
        content,
        is_error=stated if isinstance(stated, bool) else None,
        name=as_str(holder.get("name")),
        flags_errors="tool_use_id" in holder,
        source=holder,
        provider_only=provider_only,
    )


def first_given(record: Record, *names: str) -> Json:
    """The first of these fields that is there, even if it is empty."""
    for name in names:
        if name in record:
            return record[name]
    return None
