"""The parts of the Vercel AI SDK's messages."""

from runreel.messages.message import Part, ToolCall, ToolResult
from runreel.messages.tools import first_given
from runreel.schema.values import Record, as_dict, as_str, as_text

_FAILURES = ("error-text", "error-json", "execution-denied")
_OUTPUT_TYPES = ("text", "json", "content", *_FAILURES)


def read_part(kind: str, block: Record) -> Part | None:
    if kind not in ("tool-call", "tool-result"):
        return None
    call_id, name = as_text(block.get("toolCallId")), as_str(block.get("toolName"))
    provider_ran = block.get("providerExecuted") is True
    if kind == "tool-call":
        return ToolCall(call_id, name, first_given(block, "input", "args"), source=block, provider_only=provider_ran)
    content = first_given(block, "output", "result")
    if (output_type := as_dict(content).get("type")) in _OUTPUT_TYPES:
        content = first_given(content, "value", "reason")
    is_error = output_type in _FAILURES or block.get("isError") is True
    return ToolResult(call_id, content, is_error, name, flags_errors=True, source=block, provider_only=provider_ran)
