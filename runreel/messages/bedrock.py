"""The blocks of Amazon Bedrock's Converse API, which have no type."""

from runreel.messages.content import text_of
from runreel.messages.message import Part
from runreel.messages.tools import read_call, read_result
from runreel.schema.values import Record, as_dict, as_list

# A block with one of these fields is a call or a result.
TOOL_FIELDS = _CALL, _RESULT = "toolUse", "toolResult"


def read_part(_kind: str, block: Record) -> Part | None:
    if result := as_dict(block.get(_RESULT)):
        blocks = as_list(result.get("content"))
        are_words = blocks and all(as_dict(each).keys() == {"text"} for each in blocks)
        return read_result(result | {"content": text_of(blocks)} if are_words else result)
    if call := as_dict(block.get(_CALL)):
        return read_call(call)
    return None
