"""A conversation in no provider's form, and reading one from the messages that a model was sent."""

from dataclasses import dataclass, field

from runreel.messages.content import text_of
from runreel.otlp.messages import read_messages
from runreel.schema.values import Json, Record, as_records, as_text

NO_RESULT = "This call was interrupted, and its result was not recorded. It may or may not have taken effect."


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


def turns_in(messages: Json) -> list[Turn]:
    turns: list[Turn] = []
    waiting: dict[str, AnsweredCall] = {}
    for message in read_messages(list(map(_as_chat_message, as_records(messages))), "user"):
        text = text_of(message.get("content")).strip()
        if message["role"] == "tool" and (call := waiting.pop(message["tool_call_id"], None)):
            call.result = text or as_text(message["content"]).strip() or "(no output)"
            call.is_error = message.get("is_error", False)
        elif message["role"] in ("user", "assistant"):
            calls = [
                AnsweredCall(asked["id"], asked["function"]["name"], asked["function"]["arguments"], NO_RESULT, True)
                for asked in message.get("tool_calls", ())
                if message["role"] == "assistant"
            ]
            waiting |= {call.id: call for call in calls}
            if text or calls:
                turns.append(Turn(message["role"], text, calls))
    return turns


def _as_chat_message(item: Record) -> Record:
    """OpenAI's Responses API lists calls and results as items with no role."""
    if item.get("type") == "function_call":
        return {"role": "assistant", "tool_calls": [item | {"id": item.get("call_id")}]}
    if item.get("type") == "function_call_output":
        return {"role": "tool", "tool_call_id": item.get("call_id"), "content": item.get("output")}
    return item
