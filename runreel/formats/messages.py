"""Model messages as events."""

from collections.abc import Iterator
from typing import ClassVar

from runreel.analysis.results import unwrap_output
from runreel.formats.transcript import TranscriptReader
from runreel.messages.attachments import attachments_in
from runreel.messages.content import text_of
from runreel.messages.message import (
    ASSISTANT,
    SYSTEM,
    TOOL,
    USER,
    Media,
    Message,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Unknown,
)
from runreel.messages.openai_responses import items_in
from runreel.messages.prompts import is_injected
from runreel.messages.reading import read_message, read_parts, role_of
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_dict, as_str


class MessageReader(TranscriptReader):
    # How the result of a failed call begins, where nothing else marks it.
    failure_prefixes: ClassVar[tuple[str, ...]] = ("Error:", "ERROR:")

    def message(self, record: Record) -> Iterator[RawEvent]:
        message = read_message(record)
        if message.role == SYSTEM:
            yield from self.say("system", message.text, folded=self.has_prompt)
        elif message.role == USER:
            yield from self._user_message(message)
        elif message.role in (ASSISTANT, TOOL):
            for part in message.parts:
                yield from self._part(part)
            # A whole response of the Responses API, and not one of its items.
            for item in items_in(record) if role_of(record) == ASSISTANT else ():
                yield from self.message(item)
        elif message.role:
            yield self.plain("message", record, folded=False)
        else:
            yield self.plain(record.get("type"), record)

    def _user_message(self, message: Message) -> Iterator[RawEvent]:
        typed = []
        for part in message.parts:
            if isinstance(part, Text) and self.is_injected(part.text.strip()):
                yield from self.say("system", part.text, folded=True)
            elif isinstance(part, Text):
                typed.append(part.text)
            elif isinstance(part, ToolResult):
                yield self.tool_result(part)
            elif not isinstance(part, Media):
                yield from self._as_it_came(part)
        yield from self.prompt("\n\n".join(filter(None, typed)), message.attachments)

    def is_injected(self, text: str) -> bool:
        return is_injected(text)

    def _part(self, part: Part) -> Iterator[RawEvent]:
        match part:
            case Text():
                yield from self.say("assistant", part.text)
            case Media():
                yield from self.say("assistant", "", part.attachments)
            case Thinking() if part.text:
                yield from self.think(part.text)
            case Thinking(is_encrypted=True):
                self.passed_over["encrypted reasoning"] += 1
            case ToolCall():
                yield from self.call(part.id, part.name, part.arguments)
                if not part.name and part.source:
                    yield self.plain(part.source_type or "call", part.source)
                if ran := part.result:
                    yield self.result(self.unanswered[-1], ran.content, bool(ran.is_error), attachments=ran.attachments)
            case ToolResult():
                yield self.tool_result(part)
            case _:
                yield from self._as_it_came(part)

    def _as_it_came(self, part: Part) -> Iterator[RawEvent]:
        if part.source.get("text") or "text" not in part.source:
            yield self.plain(part.source_type, part.source, folded=False)

    def unknown_blocks(self, content: Json) -> Iterator[RawEvent]:
        """For content of which only the words and attachments were taken."""
        for part in read_parts(content):
            if isinstance(part, Unknown):
                yield from self._as_it_came(part)

    def tool_result(self, result: ToolResult) -> RawEvent:
        content = result.content
        blocks = [block for block in (content if isinstance(content, list) else [content]) if isinstance(block, dict)]
        is_words = all(block.get("type") and ("text" in block or attachments_in([block])) for block in blocks)
        text = text_of(content) if is_words else ""
        exit_code = unwrap_output(text).exit_code
        is_refused = as_str(as_dict(content).get("type")).endswith("_error")
        says_failed = not result.flags_errors and text.startswith(self.failure_prefixes)
        failed = (bool(exit_code) or is_refused or says_failed) if result.is_error is None else result.is_error
        shown = text if is_words else content
        return self.result(
            result.call_id, shown, failed, result.name, exitCode=exit_code, attachments=attachments_in(blocks)
        )
