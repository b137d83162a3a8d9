"""What the APIs' requests and replies have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import groupby
from typing import ClassVar, NamedTuple

from runreel.messages.message import ASSISTANT, SYSTEM, USER, Message, Part, Text, Thinking, ToolCall, ToolResult
from runreel.messages.usage_sources import usage_in_reply
from runreel.schema.values import Json, Record, as_dict, as_list, as_text, present, unpacked

# These say how a reply is to be delivered, and nothing about what it is to be.
_DELIVERY = ("stream", "stream_options")


class Request(NamedTuple):
    model: str
    # With the system prompt first, even if it was given apart.
    messages: list[Json]
    tools: list[Json]
    parameters: Record

    @property
    def offers_tools(self) -> bool:
        """Codex can declare them in an item of its input."""
        return bool(self.tools) or any(as_dict(each).get("type") == "additional_tools" for each in self.messages)


class Pieces(list[str]):
    """A string that is still streaming. Adding to a `str` each time would copy all of it."""


def extend(holder: Record, name: str, piece: Json) -> None:
    if isinstance(piece, str):
        if not isinstance(so_far := holder.get(name), Pieces):
            holder[name] = Pieces([so_far] if isinstance(so_far, str) else [])
        holder[name].append(piece)


def joined(value: Json) -> Json:
    """A copy, with each string whole."""
    if isinstance(value, Pieces):
        return "".join(value)
    if isinstance(value, dict):
        return {name: joined(member) for name, member in value.items()}
    return list(map(joined, value)) if isinstance(value, list) else value


class Reply(ABC):
    """Nothing here raises, whatever JSON it is given. Of several choices, `body` has all and the rest the first."""

    api: ClassVar[str]
    route: ClassVar[str]
    # The request's fields for the conversation and for a system prompt that is given apart from it.
    messages_field, system_field = "messages", "system"
    id_field, model_field = "id", "model"
    # The fields that a reply copies from its request.
    echoed_fields: tuple[str, ...] = ()

    def __init__(self) -> None:
        self._fields: Record = {}

    @classmethod
    def read_request(cls, body: Record) -> Request:
        given, system = body.get(cls.messages_field), body.get(cls.system_field)
        messages = [{"role": USER, "content": given}] if isinstance(given, str) else as_list(given)
        taken = ("model", "tools", cls.messages_field, cls.system_field, *_DELIVERY)
        return Request(
            as_text(body.get("model")),
            [cls.system_message(system), *messages] if system else messages,
            as_list(body.get("tools")),
            {name: value for name, value in body.items() if name not in taken},
        )

    @staticmethod
    def system_message(system: Json) -> Record:
        return {"role": SYSTEM, "content": system}

    def take_whole(self, reply: Record) -> None:
        self._fields = dict(reply)

    @abstractmethod
    def take_chunk(self, chunk: Record) -> None: ...

    @property
    def body(self) -> Record:
        """So far, as the provider gives a reply that is not streamed."""
        return self._fields

    @property
    @abstractmethod
    def stop_reason(self) -> Json:
        """None until the reply has ended."""

    @abstractmethod
    def _parts(self) -> Iterable[Part]: ...

    @property
    def id(self) -> str:
        return as_text(self._fields.get(self.id_field))

    @property
    def model(self) -> str:
        return as_text(self._fields.get(self.model_field))

    @property
    def error(self) -> Json:
        error = self._fields.get("error")
        return as_dict(error).get("message") or error or None

    @property
    def usage(self) -> Record:
        """As the provider spells it."""
        return present(**usage_in_reply(self.body))

    @property
    def is_pending(self) -> bool:
        """Whether the provider goes on with it in the background, to be fetched later."""
        return False

    @property
    def message(self) -> Message:
        """In order. A call that the provider ran is `provider_only`, and holds its result if this reply has it."""
        parts: list[Part] = []
        calls: dict[str, ToolCall] = {}
        for kind, run in groupby(self._parts(), type):
            if kind is Text:
                # Citations cut a sentence into blocks.
                text = "".join(part.text for part in run if isinstance(part, Text))
                parts += [Text(text)] if text else []
                continue
            for part in run:
                if isinstance(part, ToolResult) and (call := calls.pop(part.call_id, None)):
                    call.result, call.provider_only = part, True
                elif isinstance(part, ToolCall):
                    part.arguments, calls[part.id] = unpacked(part.arguments) or {}, part
                    parts.append(part)
                elif not isinstance(part, Thinking) or part.text.strip():
                    parts.append(part)
        return Message(ASSISTANT, parts)
