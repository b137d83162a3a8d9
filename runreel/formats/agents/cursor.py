"""Cursor's transcripts: `~/.cursor/projects/PROJECT/agent-transcripts/ID/ID.jsonl`, and `subagents/` beside it."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from runreel.formats.agents.base import AgentReader, between
from runreel.formats.peeking import lines_with
from runreel.formats.reader import Item, Origin, content_id
from runreel.messages.attachments import attachments_in
from runreel.messages.content import text_of
from runreel.messages.message import Text, ToolCall
from runreel.messages.reading import read_parts
from runreel.schema.events import RawEvent
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, Record, as_dict, as_records, as_str, as_text

_HIDDEN_THINKING = "[REDACTED]"


class CursorReader(AgentReader):
    name = "Cursor"
    tools: ClassVar = {
        ToolKind.TEXT_EDITOR: "StrReplace Delete ReadFile ReadLints ApplyPatch EditNotebook SemanticSearch rg",
        ToolKind.TERMINAL: "AwaitShell Await",
        ToolKind.NEED_ACCEPT: "AskQuestion CreatePlan",
        ToolKind.SUBAGENT: "Subagent",
    }

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        path = origin.path.resolve() if origin.path else None
        self._folder = path.parents[1] if path and path.parent.name == "subagents" else None
        # The id is only in the file's name, which a copy may not have kept.
        is_named = path and (self._folder or path.parent.name in (path.stem, "agent-transcripts"))
        self._own_id = path.stem if path and is_named else content_id(origin.sample[:2])
        self.start_session(self._folder.name if self._folder else self._own_id)
        if self._folder:
            asked = text_of(_content_of(origin.sample[0]))
            self.scope = {"agentId": self._own_id, "parentActionId": _spawning_call(self._folder, asked)}
        self._message_count = 0

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return _is_message(sample[0]) and isinstance(_content_of(sample[0]), list)

    def companions(self) -> list[Path]:
        path = self.origin.path
        return sorted(path.parent.glob("subagents/*.jsonl")) if path and path.stem == path.parent.name else []

    def read(self, record: Json) -> Iterator[Item]:
        line = as_dict(record)
        if not self._message_count and not self._folder:
            yield self.info()
        self._message_count += _is_message(line)
        self.move_to(line_id := _line_id(self._own_id, self._message_count, record))
        if line.get("type") == "turn_ended":
            yield from self.turn("error" if line.get("status") == "error" else "stopped", line.get("error"))
        elif not _is_message(line) or line["role"] not in ("user", "assistant"):
            yield self.plain(line.get("type") or line.get("role"), record)
        elif line["role"] == "user":
            text = text_of(_content_of(line))
            query = between(text, "user_query")
            context = text.partition("<user_query>")[0] + text.rpartition("</user_query>")[2] if query else ""
            yield from self.prompt(query or text, attachments_in(_content_of(line)) or None)
            yield from self.say("system", context.strip(), folded=True)
            yield from self.unknown_blocks(_content_of(line))
            yield from self.turn("running")
        else:
            yield from self._reply(line, line_id)

    def _reply(self, line: Record, line_id: str) -> Iterator[RawEvent]:
        self.reply_id = f"reply-{line_id}"
        for number, part in enumerate(read_parts(_content_of(line))):
            if isinstance(part, ToolCall):
                yield from self.call(f"{line_id}-{number}", part.name, part.arguments)
            elif isinstance(part, Text):
                yield from self.say("assistant", part.text.rstrip().removesuffix(_HIDDEN_THINKING).rstrip())
            else:
                yield from self._part(part)
        has_calls = bool(self.unanswered)
        # No result is ever recorded, and a call that was left open would look as if it hung.
        while self.unanswered:
            yield self.result(None, None)
        yield from self.turn("running" if has_calls else "stopped")


def _is_message(record: Json) -> bool:
    return as_dict(record).keys() == {"role", "message"}


def _content_of(record: Json) -> Json:
    return as_dict(as_dict(record).get("message")).get("content")


def _line_id(own_id: str, number: int, record: Json) -> str:
    return content_id(own_id, number, record)


def _spawning_call(folder: Path, asked: str) -> str | None:
    """The call whose prompt the subagent was given."""
    messages = filter(_is_message, lines_with(folder / f"{folder.name}.jsonl", b'"message"'))
    prompts = {
        f"{_line_id(folder.name, count, line)}-{number}": prompt
        for count, line in enumerate(messages, 1)
        for number, block in enumerate(as_records(_content_of(line)))
        if (prompt := as_str(as_dict(block.get("input")).get("prompt")).strip()) and prompt in as_text(asked)
    }
    return max(prompts, key=lambda call_id: len(prompts[call_id]), default=None)
