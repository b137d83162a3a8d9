"""Each API's request and reply, whole or streamed, as messages, text, tool calls and usage."""

from abc import ABC, abstractmethod
from collections import defaultdict

from runreel.messages.content import text_of
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, present, unpacked


class Reply(ABC):
    # The request's fields for the conversation and for a system prompt that is given apart from it.
    messages_field, system_field = "messages", "system"

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.usage: Record = {}
        self.model: Json = None
        self.stop_reason: Json = None
        self.error: Json = None
        self._calls: dict[Json, Record] = defaultdict(lambda: {"id": None, "name": None, "pieces": []})

    @classmethod
    def messages_in(cls, request: Record) -> list[Json]:
        given, system = request.get(cls.messages_field), request.get(cls.system_field)
        messages = [{"role": "user", "content": given}] if isinstance(given, str) else as_list(given)
        return [{"role": "system", "content": system}, *messages] if system else messages

    @property
    def tool_calls(self) -> list[Record]:
        return [
            {"id": call["id"], "name": call["name"], "args": unpacked("".join(call["pieces"])) or call.get("args", {})}
            for call in self._calls.values()
        ]

    @abstractmethod
    def take_whole(self, reply: Record) -> None: ...

    @abstractmethod
    def take_chunk(self, chunk: Record) -> None: ...

    def _take_figures(self, holder: Record, stop_reason: Json) -> None:
        self.usage |= present(**as_dict(holder.get("usage")))
        self.model = holder.get("model") or self.model
        self.stop_reason = stop_reason or self.stop_reason

    def _take_call(self, place: Json, call_id: Json = None, name: Json = None, piece: Json = None) -> None:
        call = self._calls[place]
        call.update(id=call["id"] or call_id, name=call["name"] or name)
        call["pieces"].append(as_str(piece))


class ChatCompletion(Reply):
    """Of several choices, the first."""

    def take_whole(self, reply: Record) -> None:
        self.take_chunk(reply)

    def take_chunk(self, chunk: Record) -> None:
        choice = next((choice for choice in as_records(chunk.get("choices")) if not choice.get("index")), {})
        message = as_dict(choice.get("message") or choice.get("delta"))
        self._take_figures(chunk, choice.get("finish_reason"))
        self.pieces.append(text_of(message.get("content") or message.get("refusal")))
        for place, call in enumerate(as_records(message.get("tool_calls"))):
            tool = as_dict(call.get("function") or call.get("custom"))
            piece = tool.get("arguments") or tool.get("input")
            self._take_call(call.get("index", place), call.get("id"), tool.get("name"), piece)


class OpenAIResponse(Reply):
    messages_field, system_field = "input", "instructions"

    def take_whole(self, reply: Record) -> None:
        self._take_figures(reply, None if reply.get("status") == "in_progress" else reply.get("status"))
        self.error = as_dict(reply.get("error")).get("message")
        if output := as_records(reply.get("output")):
            self.pieces = [text_of(output)]
            self._calls.clear()
            for place, item in enumerate(output):
                self._take_item(place, item)

    def take_chunk(self, chunk: Record) -> None:
        if "response" in chunk:
            self.take_whole(as_dict(chunk["response"]))
        elif chunk.get("type") == "response.output_text.delta":
            self.pieces.append(as_str(chunk.get("delta")))
        elif chunk.get("type") == "response.output_item.done":
            self._take_item(chunk.get("output_index"), as_dict(chunk.get("item")))
        elif chunk.get("type") == "error":
            self.error = chunk.get("message")

    def _take_item(self, place: Json, item: Record) -> None:
        if item.get("type") in ("function_call", "custom_tool_call"):
            self._take_call(place, item.get("call_id"), item.get("name"), item.get("arguments") or item.get("input"))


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
            self.pieces.append(as_str(delta.get("text")))
        elif delta.get("type") == "input_json_delta" and place in self._calls:
            self._take_call(place, piece=delta.get("partial_json"))

    def _take_block(self, place: Json, block: Record) -> None:
        if block.get("type") == "text":
            self.pieces.append(as_str(block.get("text")))
        elif block.get("type") == "tool_use":
            self._take_call(place, block.get("id"), block.get("name"))
            self._calls[place]["args"] = block.get("input")


def reply_type_for(url: str) -> type[Reply] | None:
    routes = {"/chat/completions": ChatCompletion, "/responses": OpenAIResponse, "/v1/messages": AnthropicMessage}
    return routes.get(url.partition("?")[0])
