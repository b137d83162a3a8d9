"""Anthropic's Messages API."""

from collections import defaultdict
from collections.abc import Iterator

from runreel.messages.message import Part, ToolResult
from runreel.messages.reading import read_part
from runreel.messages.replies.reply import Reply, extend, joined
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, as_text, present, unpacked

_STREAMED_TEXT = {"text_delta": "text", "thinking_delta": "thinking"}


class AnthropicMessage(Reply):
    api, route = "anthropic.messages", "/v1/messages"

    def __init__(self) -> None:
        super().__init__()
        # By their place in the reply, as text: a server may send any value.
        self._blocks: dict[str, Record] = {}
        self._inputs: dict[str, list[str]] = defaultdict(list)

    def take_chunk(self, chunk: Record) -> None:
        kind, place, delta = chunk.get("type"), as_text(chunk.get("index")), as_dict(chunk.get("delta"))
        if kind == "message_start":
            self.take_whole(as_dict(chunk.get("message")))
        elif kind == "message_delta":
            beside = {name: value for name, value in present(**chunk).items() if name not in ("type", "delta")}
            usage = as_dict(self._fields.get("usage")) | present(**as_dict(chunk.get("usage")))
            self._fields |= beside | delta | {"usage": usage}
        elif kind == "error":
            self._fields["error"] = chunk.get("error")
        elif kind == "content_block_start":
            block = self._blocks[place] = joined(as_dict(chunk.get("content_block")))
            if block.get("type") == "fallback":
                self._fields["model"] = as_dict(block.get("to")).get("model") or self.model
        elif kind == "content_block_stop" and chunk.get("incomplete"):
            # The SDK leaves it out too, so the agent never acts on it.
            if place in self._blocks:
                self._fields["incomplete_content"] = [self._block(place)]
                del self._blocks[place]
        elif place in self._blocks:
            self._take_delta(place, delta)

    def _take_delta(self, place: str, delta: Record) -> None:
        block, kind = self._blocks[place], as_str(delta.get("type"))
        if name := _STREAMED_TEXT.get(kind):
            extend(block, name, delta.get(name))
        elif kind == "input_json_delta":
            self._inputs[place].append(as_str(delta.get("partial_json")))
        elif kind == "citations_delta":
            block["citations"] = [*as_list(block.get("citations")), delta.get("citation")]
        else:
            # A signature or a compaction comes whole.
            block |= {name: value for name, value in delta.items() if name != "type"}

    @property
    def body(self) -> Record:
        if not self._blocks:
            return self._fields
        return self._fields | {"content": [*as_list(self._fields.get("content")), *map(self._block, self._blocks)]}

    def _block(self, place: str) -> Record:
        given = "".join(self._inputs.get(place, ()))
        return joined(self._blocks[place]) | ({"input": unpacked(given)} if given else {})

    @property
    def stop_reason(self) -> Json:
        return self._fields.get("stop_reason")

    def _parts(self) -> Iterator[Part]:
        for part in map(read_part, as_records(self.body.get("content"))):
            if isinstance(part, ToolResult) and as_str(as_dict(part.content).get("type")).endswith("_error"):
                part.is_error = True
            yield part
