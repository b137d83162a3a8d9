"""How a step went, from the result that the model is sent. Few APIs have a flag for it, so agents use set words."""

from runreel.analysis import exit_codes
from runreel.messages.message import ToolCall, ToolResult
from runreel.schema.tool_kinds import ToolKind, kind_of
from runreel.schema.values import Json, Record, as_dict, as_list, as_str, present

_CLOSING_LENGTH = 1000
# Codex runs its tools from a script, which prints what a command returned.
_SCRIPT_ENDS = ("Script completed\n", "Script failed\n")


def outcome_of(call: ToolCall, result: ToolResult) -> Record:
    """The fields of a `tool_result`."""
    content = _joined(result.content)
    # Gemini's response holds either an output or an error.
    response = as_dict(content) if result.name and not result.flags_errors else {}
    text, code = as_str(response.get("output", content)), None
    if is_script := text.startswith(_SCRIPT_ENDS):
        code = exit_codes.IN_CODEX_SCRIPT.search(text)
    elif kind_of(call.name) == ToolKind.TERMINAL:
        code = exit_codes.IN_GEMINI_CLI.search(closing := text[-_CLOSING_LENGTH:]) or exit_codes.IN_PI.search(closing)
    exit_code = int(code[1]) if code else None
    has_failed = (
        result.is_error or response.get("error") or exit_code or (is_script and text.startswith(_SCRIPT_ENDS[1]))
    )
    return present(ok=not has_failed, result=content, exitCode=exit_code)


def _joined(content: Json) -> Json:
    """The Responses API takes a result as blocks of text too."""
    blocks = list(map(as_dict, as_list(content)))
    if blocks and all(block.get("type") == "input_text" for block in blocks):
        return "\n".join(as_str(block.get("text")).removesuffix("\n") for block in blocks)
    return content
