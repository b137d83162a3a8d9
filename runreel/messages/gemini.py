"""The parts of Google's Gemini API, which have no type."""

from runreel.messages.content import words_in
from runreel.messages.message import Part, Thinking
from runreel.messages.tools import read_call, read_result
from runreel.schema.values import Record, as_dict, first_of


def read_part(_kind: str, block: Record) -> Part | None:
    if result := as_dict(first_of(block, "function_response", "functionResponse")):
        return read_result(result)
    if call := as_dict(first_of(block, "function_call", "functionCall")):
        return read_call(call)
    if block.get("thought") is True:
        return Thinking(words_in(first_of(block, "content", "text")), source=block)
    return None
