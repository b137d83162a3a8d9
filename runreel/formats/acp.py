"""A tool call in the Agent Client Protocol, as OpenHands records one of an agent that it drives."""

from runreel.analysis.diffs import patch_between
from runreel.messages.content import text_of
from runreel.schema.events import EventFields
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Record, as_dict, as_records, as_str, as_text, first_of

_KINDS = {
    **dict.fromkeys(("read", "edit", "delete", "move", "search"), ToolKind.TEXT_EDITOR),
    "execute": ToolKind.TERMINAL,
    "fetch": ToolKind.BROWSER,
}


def call_fields(call: Record) -> EventFields:
    """The protocol has no name for a tool, only its kind and a title for this call."""
    name, given, title = as_str(call.get("tool_kind")) or "other", call.get("raw_input"), as_str(call.get("title"))
    lacks_command = name == "execute" and not first_of(given, "command", "cmd")
    return {
        "tool": _KINDS.get(name, ToolKind.OTHER).value,
        "toolName": name,
        "description": title or None,
        "command": title if lacks_command else None,
        "arguments": given or None,
    }


def outcome_fields(call: Record) -> EventFields:
    blocks = as_records(call.get("content"))
    diffs = [block for block in blocks if block.get("type") == "diff"]
    said = "\n".join(filter(None, (text_of([as_dict(block.get("content")) or block]) for block in blocks)))
    output = call.get("raw_output")
    return {"result": said if output in (None, "") else output, "diff": "\n".join(map(_patch, diffs)) or None}


def _patch(diff: Record) -> str:
    before, after = as_str(first_of(diff, "old_text", "oldText")), as_str(first_of(diff, "new_text", "newText"))
    path = as_text(diff.get("path"))
    return f"--- {path}\n+++ {path}\n{patch_between(before, after)}"
