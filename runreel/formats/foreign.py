"""Tells an unknown agent's log from a list of model messages, which it may well contain."""

import re

from runreel.messages.message import ASSISTANT, SYSTEM, TOOL, USER, Unknown
from runreel.messages.reading import read_message, role_of
from runreel.schema.values import Record, as_str

_ABOUT_TOOLS = re.compile(r"tool|function.?(call|res)", re.IGNORECASE)
# Fields and items about tools that are read, or that only say what the model was offered.
_UNDERSTOOD = ("tool_calls", "function_call", "tool_call_ids", "invalid_tool_calls")
_OFFERED = ("tools", "tool_choice", "additional_tools", "mcp_list_tools")


def is_foreign(records: list[Record]) -> bool:
    """Whether, read as messages, most of the run or all of its steps would be lost."""
    messages = list(map(read_message, records))
    strays = [as_str(record.get("type")) for record, message in zip(records, messages, strict=True) if not message.role]
    if len(set(strays) - {""}) > 1 and 2 * len(strays) > len(records):
        return True
    if any(message.calls for message in messages):
        return False
    names = [
        *(name for record in records for name in unread_fields(record)),
        *(part.source_type for message in messages for part in message.parts if isinstance(part, Unknown)),
        *(message.role for message in messages if message.role != TOOL),
    ]
    return any(name not in _OFFERED and _ABOUT_TOOLS.search(name or "") for name in names)


def unread_fields(message: Record) -> list[str]:
    """Those in which another agent may keep its calls or their results."""
    if role_of(message) not in (SYSTEM, USER, ASSISTANT):
        return []
    filled = (name for name, value in message.items() if value and isinstance(value, list | dict))
    return [name for name in filled if name not in (*_UNDERSTOOD, *_OFFERED) and _ABOUT_TOOLS.search(name)]
