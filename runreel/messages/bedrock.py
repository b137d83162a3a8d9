"""The blocks of Amazon Bedrock's Converse API, which have no type."""

from runreel.messages.message import Part
from runreel.messages.tools import read_call, read_result
from runreel.schema.values import Record, as_dict

# A block with one of these fields is a call or a result.
TOOL_FIELDS = _CALL, _RESULT = "toolUse", "toolResult"


def read_part(_kind: str, block: Record) -> Part | None:
    if result := as_dict(block.get(_RESULT)):
        return read_result(result)
    if call := as_dict(block.get(_CALL)):
        return read_call(call)
    return None
