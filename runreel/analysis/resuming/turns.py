"""A conversation as turns, in which each tool call has its result: from a model's messages, and back to them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec

from runreel.messages.message import ASSISTANT, TOOL, USER, Message, Part, Text, Thinking, ToolCall, ToolResult
from runreel.messages.sent import is_item, read_sent
from runreel.schema.events import Position
from runreel.schema.values import Json

NO_RESULT = "This call was interrupted, and its result was not recorded. It may or may not have taken effect."

# In characters. No model takes this much in one message, and a turn is held in memory whole.
_FULL = 2**21


@dataclass
class Turn:
    role: str
    # A call holds its own `result`, once it has one.
    parts: list[Part]
    # Of the row that began it, if it was rebuilt from rows.
    began: Position | None = field(default=None, compare=False)

    @property
    def calls(self) -> list[ToolCall]:
        return Message(self.role, self.parts).calls

    @property
    def text(self) -> str:
        return Message(self.role, self.parts).text

    @property
    def is_full(self) -> bool:
        return len(self.text) + sum(len(call.result.content) for call in self.calls if call.result) > _FULL


def turn_of(role: str, text: str) -> Turn:
    return Turn(role, [Text(text)])


def turns_in(messages: Iterable[Json], gaps: Counter[str]) -> Iterator[Turn]:
    """Each as soon as it is complete. A call's result may come at any time before the model's next turn."""
    held: list[Turn] = []
    was_item = False
    for sent in messages:
        message = read_sent(sent)
        for result in message.results:
            gaps["orphans"] += not answer(held[0].calls if held else [], result)
        if not (parts := [part for part in message.parts if type(part) is not ToolResult or part.provider_only]):
            continue
        role = ASSISTANT if message.role == TOOL else message.role or USER
        # Telemetry gives each item of a reply a message of its own, so calls can follow the words that went with them.
        is_piece = was_item or is_item(sent) or (bool(message.calls) and not message.text)
        if role == ASSISTANT and len(held) == 1 and _is_open(held[0], is_piece):
            held[0].parts += parts
        elif role != ASSISTANT and held and not all(call.result for call in held[0].calls):
            held.append(Turn(role, parts))
        else:
            yield from held
            held = [Turn(role, parts)]
        # A built-in tool's output ends its reply.
        was_item = is_item(sent) and message.role != TOOL
    yield from held


def _is_open(turn: Turn, is_in_pieces: bool) -> bool:
    """Whether the model's next message is more of the same reply."""
    if turn.role != ASSISTANT or any(call.result for call in turn.calls):
        return False
    return is_in_pieces or bool(turn.calls) or all(type(part) is Thinking for part in turn.parts)


def answer(calls: list[ToolCall], result: ToolResult) -> bool:
    """Give a result to its call, and say whether there was one. With no ids, they pair by name and order."""
    waiting = [call for call in calls if call.result is None]
    by_id = (call for call in waiting if call.id == result.call_id != "")
    by_name = (call for call in waiting if not (call.id and result.call_id) and result.name in ("", call.name))
    if call := next(by_id, None) or next(by_name, None):
        call.result = result
    return call is not None


def messages_of(turn: Turn) -> list[Message]:
    results = (
        msgspec.structs.replace(call.result, call_id=call.id, name=call.name) for call in turn.calls if call.result
    )
    return [Message(turn.role, turn.parts), *(Message(TOOL, [result]) for result in results)]
