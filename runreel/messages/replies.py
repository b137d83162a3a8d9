"""Each API's request and reply, whole or streamed, as the messages sent, the message that came back and its usage."""

from abc import ABC, abstractmethod
from collections import defaultdict

from runreel.messages import openai_responses
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, SYSTEM, USER, Message, Text, ToolCall
from runreel.messages.reading import read_message, read_part
from runreel.messages.usage_sources import usage_in_reply
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, as_text, present, unpacked


class Reply(ABC):
    # The request's fields for the conversation and for a system prompt that is given apart from it.
    messages_field, system_field = "messages", "system"

    def __init__(self) -> None:
        # As the provider spells it.
        self.usage: Record = {}
        self.model: Json = None
        self.stop_reason: Json = None
        self.error: Json = None
        self._words: list[str] = []
        # By their place in the reply, as text: a server may send any value.
        self._calls: dict[str, ToolCall] = {}
        self._argument_pieces: dict[str, list[str]] = defaultdict(list)

    @classmethod
    def messages_in(cls, request: Record) -> list[Json]:
        given, system = request.get(cls.messages_field), request.get(cls.system_field)
        messages = [{"role": USER, "content": given}] if isinstance(given, str) else as_list(given)
        return [{"role": SYSTEM, "content": system}, *messages] if system else messages

    @property
    def message(self) -> Message:
        """The words so far, and the calls that the agent is to make."""
        calls = [
            ToolCall(call.id, call.name, unpacked("".join(self._argument_pieces[place])) or call.arguments)
            for place, call in self._calls.items()
        ]
        return Message(ASSISTANT, [Text("".join(self._words)), *calls])

    @abstractmethod
    def take_whole(self, reply: Record) -> None: ...

    @abstractmethod
    def take_chunk(self, chunk: Record) -> None: ...

    def _take_figures(self, holder: Record, stop_reason: Json) -> None:
        self.usage |= present(**usage_in_reply(holder))
        self.model = holder.get("model") or self.model
        self.stop_reason = stop_reason or self.stop_reason

    def _take_call(self, place: Json, piece: ToolCall) -> None:
        call = self._calls.setdefault(as_text(place), ToolCall("", "", {}))
        call.id, call.name = call.id or piece.id, call.name or piece.name
        if isinstance(piece.arguments, str):
            self._argument_pieces[as_text(place)].append(piece.arguments)
        elif piece.arguments is not None:
            call.arguments = piece.arguments


class ChatCompletion(Reply):
    """Of several choices, the first."""

    def take_whole(self, reply: Record) -> None:
        self.take_chunk(reply)

    def take_chunk(self, chunk: Record) -> None:
        choice = next((choice for choice in as_records(chunk.get("choices")) if not choice.get("index")), {})
        message = read_message(as_dict(choice.get("message") or choice.get("delta")) | {"role": ASSISTANT})
        self._take_figures(chunk, choice.get("finish_reason"))
        self._words.append(message.text)
        for place, call in enumerate(message.calls):
            self._take_call(call.source.get("index", place), call)


class OpenAIResponse(Reply):
    messages_field, system_field = "input", "instructions"

    def take_whole(self, reply: Record) -> None:
        self._take_figures(reply, None if reply.get("status") == "in_progress" else reply.get("status"))
        self.error = as_dict(reply.get("error")).get("message")
        if output := openai_responses.items_in(reply):
            self._words = [text_of(output)]
            self._calls.clear()
            self._argument_pieces.clear()
            for place, item in enumerate(output):
                self._take_item(place, item)

    def take_chunk(self, chunk: Record) -> None:
        if "response" in chunk:
            self.take_whole(as_dict(chunk["response"]))
        elif chunk.get("type") == "response.output_text.delta":
            self._words.append(as_str(chunk.get("delta")))
        elif chunk.get("type") == "response.output_item.done":
            self._take_item(chunk.get("output_index"), as_dict(chunk.get("item")))
        elif chunk.get("type") == "error":
            self.error = chunk.get("message")

    def _take_item(self, place: Json, item: Record) -> None:
        for call in openai_responses.read_item(item).calls:
            self._take_call(place, call)


class AnthropicMessage(Reply):
    def take_whole(self, reply: Record) -> None:
        self._take_figures(reply, reply.get("stop_reason"))
        for place, block in enumerate(as_records(reply.get("content"))):
            self._take_block(place, block)

    def take_chunk(self, chunk: Record) -> None:
        kind, place, delta = chunk.get("type"), chunk.get("index"), as_dict(chunk.get("delta"))
        if kind == "message_start":
            self.take_whole(as_dict(chunk.get("message")))
        elif kind == "message_delta":
            self._take_figures(chunk, delta.get("stop_reason"))
        elif kind == "content_block_start":
            self._take_block(place, as_dict(chunk.get("content_block")))
        elif delta.get("type") == "text_delta":
            self._words.append(as_str(delta.get("text")))
        elif delta.get("type") == "input_json_delta":
            self._argument_pieces[as_text(place)].append(as_str(delta.get("partial_json")))

    def _take_block(self, place: Json, block: Record) -> None:
        message = Message(ASSISTANT, [read_part(block)])
        self._words.append(message.text)
        for call in message.calls:
            self._take_call(place, call)


def reply_type_for(url: str) -> type[Reply] | None:
    routes = {"/chat/completions": ChatCompletion, "/responses": OpenAIResponse, "/v1/messages": AnthropicMessage}
    return routes.get(url.partition("?")[0])
