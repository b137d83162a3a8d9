"""A conversation as turns, in which each tool call has its result: from a model's messages, and back to them."""

from dataclasses import dataclass, field

from runreel.messages import openai_responses
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, TOOL, USER, Message, Text, ToolCall, ToolResult
from runreel.messages.telemetry import read_messages, tidied
from runreel.schema.values import Json, Record, as_records, as_text

NO_RESULT = "This call was interrupted, and its result was not recorded. It may or may not have taken effect."

# In characters. No model takes this much in one message, and a turn is held in memory whole.
_FULL = 2**21


@dataclass
class AnsweredCall:
    """A tool call with its result."""

    id: str
    name: str
    arguments: Json
    result: str
    is_error: bool


@dataclass
class Turn:
    role: str
    text: str
    calls: list[AnsweredCall] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return len(self.text) + sum(len(call.result) for call in self.calls) > _FULL


def turns_in(messages: Json) -> list[Turn]:
    turns: list[Turn] = []
    waiting: dict[str, AnsweredCall] = {}
    for message in (message for sent in as_records(messages) for message in _read(sent)):
        for result in message.results:
            if call := waiting.pop(result.call_id, None):
                call.result = text_of(result.content).strip() or as_text(result.content).strip() or "(no output)"
                call.is_error = bool(result.is_error)
        asked = message.calls if message.role == ASSISTANT else []
        calls = [AnsweredCall(each.id, each.name, each.arguments, NO_RESULT, True) for each in asked]
        waiting |= {call.id: call for call in calls}
        if message.role in (USER, ASSISTANT) and ((text := message.text.strip()) or calls):
            turns.append(Turn(message.role, text, calls))
    return turns


def _read(sent: Record) -> list[Message]:
    if openai_responses.is_of_own_tool(sent):
        return tidied(openai_responses.read_item(sent))
    return read_messages([sent], USER)


def messages_of(turn: Turn) -> list[Message]:
    calls = [ToolCall(call.id, call.name, call.arguments) for call in turn.calls]
    results = [Message(TOOL, [ToolResult(call.id, call.result, call.is_error)]) for call in turn.calls]
    return [Message(turn.role, [Text(turn.text), *calls]), *results]
