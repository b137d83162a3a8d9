"""OpenAI's Responses API."""

from collections.abc import Iterator

from runreel.messages import openai_responses
from runreel.messages.message import ASSISTANT, Part, Text, Thinking, ToolCall, ToolResult
from runreel.messages.reading import read_message, role_of
from runreel.messages.replies.reply import Reply, extend, joined
from runreel.schema.values import Json, Record, as_dict, as_records, as_str, as_text, first_of

# By kind of delta: the item's list that it adds to, the type of that list's member, and the field.
_DELTAS = {
    "response.output_text.delta": ("content", "output_text", "text"),
    "response.refusal.delta": ("content", "refusal", "refusal"),
    "response.reasoning_text.delta": ("content", "reasoning_text", "text"),
    "response.reasoning_summary_text.delta": ("summary", "summary_text", "text"),
}
_ARGUMENT_DELTAS = {
    "response.function_call_arguments.delta": "arguments",
    "response.custom_tool_call_input.delta": "input",
}
# Where the built-in tools that have neither `arguments` nor an `action` say what they were asked.
_ARGUMENTS = ("code", "queries", "operation", "actions", "revised_prompt")
_UNDER_WAY = ("queued", "in_progress")


class OpenAIResponse(Reply):
    api, route = "openai.responses", "/responses(?:/compact)?"
    messages_field, system_field = "input", "instructions"
    echoed_fields = ("instructions", "tools")

    def __init__(self) -> None:
        super().__init__()
        # By their place in the reply, as text: a server may send any value.
        self._items: dict[str, Record] = {}

    def take_chunk(self, chunk: Record) -> None:
        kind, place = as_str(chunk.get("type")), as_text(chunk.get("output_index"))
        if "response" in chunk:
            self.take_whole(as_dict(chunk["response"]))
        elif kind == "error":
            self._fields["error"] = first_of(chunk, "error", "message")
        elif kind in ("response.output_item.added", "response.output_item.done"):
            self._items[place] = joined(as_dict(chunk.get("item")))
        elif kind in _ARGUMENT_DELTAS and place in self._items:
            extend(self._items[place], _ARGUMENT_DELTAS[kind], chunk.get("delta"))
        elif kind in _DELTAS:
            name, member_type, field = _DELTAS[kind]
            item = self._items.setdefault(place, {"type": "message", "role": ASSISTANT})
            members = item[name] = as_records(item.get(name))
            if not members or chunk.get(f"{name}_index") == len(members):
                members.append({"type": member_type})
            extend(members[-1], field, chunk.get("delta"))

    @property
    def body(self) -> Record:
        if self._fields.get("output") or not self._items:
            return self._fields
        return self._fields | {"output": joined(list(self._items.values()))}

    @property
    def stop_reason(self) -> Json:
        return None if self._fields.get("status") in _UNDER_WAY else self._fields.get("status")

    @property
    def is_pending(self) -> bool:
        return self._fields.get("background") is True and self._fields.get("status") in _UNDER_WAY

    def _parts(self) -> Iterator[Part]:
        for item in openai_responses.items_in(self.body):
            if role_of(item) == ASSISTANT:
                yield Text(read_message(item).text)
                # Two messages are not one sentence.
                yield Thinking("")
            elif not role_of(item):
                yield from map(_completed, _read_item(item))


def _read_item(item: Record) -> list[Part]:
    if item.get("type") == "program":
        return [ToolCall(as_text(item.get("call_id")), "program", None, source=item, provider_only=True)]
    return openai_responses.read_item(item).parts


def _completed(part: Part) -> Part:
    item = part.source
    if isinstance(part, ToolResult):
        part.content = first_of(item, "result") if part.content is None else part.content
        part.is_error = item.get("status") == "failed"
    elif isinstance(part, ToolCall):
        part.arguments = part.arguments or {name: item[name] for name in _ARGUMENTS if item.get(name)}
        if item.get("execution") == "server" and not item.get("call_id"):
            # Its output is the next item, and has no id either.
            part.id, part.result = "", None
        # A built-in tool such as `computer` or `apply_patch` is the agent's to run, unless its output follows.
        part.provider_only = part.result is not None or item.get("type") == "program"
        if part.result:
            part.result.content = part.result.content or first_of(item.get("action"), "sources")
    return part
