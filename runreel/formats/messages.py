"""Model messages as events: OpenAI's chat messages and Responses items, and Anthropic's content blocks."""

from collections.abc import Iterator
from typing import ClassVar

from runreel.analysis.tool_details import unwrap_output
from runreel.formats.transcript import TranscriptReader
from runreel.messages.attachments import attachments_in, images
from runreel.messages.content import text_of
from runreel.messages.prompts import INJECTED
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, as_text, first_of

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool", "developer": "system"}
_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")


class MessageReader(TranscriptReader):
    # How the result of a failed call begins, where nothing else marks it.
    failure_prefixes: ClassVar[tuple[str, ...]] = ("Error:", "ERROR:")

    def message(self, message: Record) -> Iterator[RawEvent]:
        role, content = role_of(message), first_of(message, "content", "parts")
        if role == "system":
            yield from self.say("system", text_of(content), folded=self.has_prompt)
        elif role == "user":
            yield from self.user_message(content)
        elif role == "assistant":
            yield from self.assistant_message(message)
        elif role == "tool":
            call_id = message.get("tool_call_id") or next(iter(as_list(message.get("tool_call_ids"))), None)
            yield self.tool_result(call_id, message.get("content"), message)
        elif role:
            yield self.plain("message", message, folded=False)
        else:
            yield from self.item(message)

    def user_message(self, content: Json) -> Iterator[RawEvent]:
        typed = []
        for block in blocks_of(content):
            text = text_of(block)
            if as_str(block.get("type")).endswith("tool_result"):
                yield self.tool_result(block.get("tool_use_id"), block.get("content"), block)
            elif self.is_injected(text.strip()):
                yield from self.say("system", text, folded=True)
            elif text:
                typed.append(text)
            elif "text" not in block and not attachments_in([block]):
                yield self.plain(block.get("type"), block, folded=False)
        yield from self.prompt("\n\n".join(typed), attachments_in(content))

    def is_injected(self, text: str) -> bool:
        # A harness may put the user's words after its own tag, in the same block.
        return text.startswith(INJECTED) and (text.endswith(">") or not text.startswith("<"))

    def assistant_message(self, message: Record) -> Iterator[RawEvent]:
        yield from self.think(reasoning_in(message))
        for block in blocks_of(first_of(message, "content", "parts", "refusal")):
            yield from self._assistant_block(block)
        for call in as_records(message.get("tool_calls")) or as_records([message.get("function_call")]):
            yield from self.call(*parts_of_call(call))
        for item in as_records(message.get("output")):
            yield from self.message(item)

    def _assistant_block(self, block: Record) -> Iterator[RawEvent]:
        kind = as_str(block.get("type"))
        if kind in _CALL_BLOCKS:
            yield from self.call(block.get("id"), block.get("name"), block.get("input"))
        elif kind.endswith("tool_result"):
            yield self.tool_result(block.get("tool_use_id"), block.get("content"), block)
        elif kind in ("thinking", "reasoning") and (thought := text_of(first_of(block, "thinking", "text"))):
            yield from self.think(thought)
        elif kind in ("thinking", "redacted_thinking"):
            self.left_out["encrypted reasoning"] += 1
        elif (text := text_of(block) or as_str(block.get("refusal"))) or "text" in block or attachments_in([block]):
            yield from self.say("assistant", text, attachments_in([block]))
        else:
            yield self.plain(kind, block, folded=False)

    def item(self, item: Record) -> Iterator[RawEvent]:
        """An item of the Responses API that is not a message."""
        kind = as_str(item.get("type"))
        if kind == "reasoning":
            parts = [*blocks_of(item.get("summary")), *blocks_of(item.get("content"))]
            if not parts:
                self.left_out["encrypted reasoning"] += 1
            for part in parts:
                yield from self.think(as_str(part.get("text")))
        elif kind.endswith("_call"):
            arguments = next((item[name] for name in ("arguments", "input", "action") if name in item), None)
            yield from self.call(first_of(item, "call_id", "id"), item.get("name") or kind[:-5], arguments)
            if "call_id" not in item and kind != "function_call":
                yield self._hosted_result(item)
        elif kind.endswith("_output"):
            yield self.tool_result(item.get("call_id"), item.get("output", item.get("tools")), item)
        else:
            yield self.plain(kind, item)

    def _hosted_result(self, item: Record) -> RawEvent:
        """The provider ran this call, so no output follows it."""
        failed = item.get("status") == "failed" or bool(item.get("error"))
        drawn = images([item.get("result")]) if item["type"] == "image_generation_call" else None
        result = first_of(item, "output", "results", "outputs", "error") or ""
        return self.result(self.unanswered[-1], result, failed, attachments=drawn or None)

    def tool_result(self, call_id: Json, content: Json, holder: Record) -> RawEvent:
        blocks = blocks_of(content)
        attachments = attachments_in(blocks)
        is_words = all(block.get("type") and ("text" in block or attachments_in([block])) for block in blocks)
        text = text_of(content) if is_words else ""
        exit_code = unwrap_output(text).exit_code
        stated = holder.get("is_error")
        is_refused = as_str(as_dict(content).get("type")).endswith("_error")
        is_anthropic = "tool_use_id" in holder
        looks_failed = bool(exit_code) or is_refused or (not is_anthropic and text.startswith(self.failure_prefixes))
        failed = stated if isinstance(stated, bool) else looks_failed
        result = text if is_words else content
        return self.result(call_id, result, failed, holder.get("name"), exitCode=exit_code, attachments=attachments)


def role_of(message: Record) -> str:
    role = "assistant" if message.get("object") == "response" else as_str(message.get("role")).strip().lower()
    return _ROLES.get(role, role)


def is_from_model(message: Record) -> bool:
    kind = as_str(message.get("type"))
    return role_of(message) == "assistant" or kind == "reasoning" or kind.endswith("_call")


def blocks_of(content: Json) -> list[Record]:
    members = content if isinstance(content, list) else [] if content is None else [content]
    return [member if isinstance(member, dict) else {"type": "text", "text": as_text(member)} for member in members]


def reasoning_in(message: Json) -> str:
    blocks = as_records(as_dict(message).get("thinking_blocks"))
    stated = as_str(first_of(message, "reasoning_content", "reasoning"))
    return stated or "\n\n".join(as_str(block.get("thinking")) for block in blocks)


def parts_of_call(call: Record) -> tuple[Json, Json, Json]:
    """The id, name and arguments of one of a message's `tool_calls`."""
    function = as_dict(first_of(call, "function", "custom")) or call
    arguments = next((function[name] for name in ("arguments", "args", "input") if name in function), None)
    return call.get("id"), function.get("name"), arguments


def message_in(response: Json) -> Record:
    """The reply inside a provider's response."""
    fields = as_dict(response)
    if choices := as_records(fields.get("choices")):
        return {"role": "assistant"} | as_dict(choices[0].get("message"))
    return {"role": "assistant"} | fields if first_of(fields, "content", "output", "tool_calls") else {}
