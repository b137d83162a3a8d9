"""Cline's CLI, SDK and desktop sessions: `~/.cline/data/sessions/ID/ID.messages.json`."""

import re
from collections.abc import Iterator
from typing import ClassVar

from runreel.formats.agents.base import AgentReader, exit_code_in
from runreel.formats.peeking import document_at
from runreel.formats.reader import Item
from runreel.messages.attachments import attachments_in
from runreel.messages.content import words_in
from runreel.messages.message import ToolResult
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import (
    Json,
    Record,
    as_dict,
    as_list,
    as_records,
    as_str,
    as_text,
    first_of,
    present,
    unpacked,
)

_EXIT_CODE = re.compile(r"exited with code (-?[0-9]{1,9})")
_TYPED = re.compile(r"<user_input\b[^<>]*>(.*)</user_input>", re.DOTALL)


class ClineReader(AgentReader):
    name = "Cline"
    tools: ClassVar = {
        ToolKind.TEXT_EDITOR: "editor read_files search_codebase",
        ToolKind.TERMINAL: "run_commands",
        ToolKind.BROWSER: "fetch_web_content",
        ToolKind.NEED_ACCEPT: "ask_question",
    }

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return _is_session(sample[0])

    def read(self, record: Json) -> Iterator[Item]:
        if not _is_session(record):
            self.left_out["record that is not a session"] += 1
            return
        self.start_session(record["sessionId"])
        path = self.origin.path
        manifest = as_dict(path and document_at(path.with_name(path.name.replace(".messages.", ".", 1))))
        branch = as_dict(as_dict(manifest.get("metadata")).get("git")).get("branch")
        yield self.info(cwd=first_of(manifest, "cwd", "workspace_root"), branch=branch)
        messages = as_list(record["messages"])
        self.start_clock(as_dict(message).get("ts") for message in messages)
        self.move_to("system")
        yield from self.say("system", as_str(record.get("system_prompt")))
        for message in messages:
            # A result's id grows each time the file is written.
            fields = as_dict(message)
            results = [block.get("tool_use_id") for block in as_records(fields.get("content"))]
            self.move_to(self.id_from(results if any(results) else fields.get("id") or message), fields.get("ts"))
            yield from self._message(fields or {"value": message})
        if manifest.get("status") == "failed":
            yield from self.turn("error")

    def _message(self, message: Record) -> Iterator[RawEvent]:
        if message.get("role") == "assistant":
            yield self.reply(usage_of(as_dict(message.get("metrics"))), as_dict(message.get("modelInfo")).get("id"))
            yield from self.message(message)
            yield from self.turn("running" if self.unanswered else "stopped")
            return
        files = [block for block in as_records(message.get("content")) if block.get("type") == "file"]
        rest = [block for block in as_list(message.get("content")) if block not in files]
        yield from self.message(message | {"content": rest} if files else message)
        for file in files:
            yield self.emit(EventType.FILE, path=file.get("path"), content=file.get("content"), folded=True)
        yield from self.turn("running")

    def prompt(self, text: str, attachments: Json = None) -> Iterator[RawEvent]:
        typed = _TYPED.fullmatch(text.strip())
        return super().prompt(typed[1] if typed else text, attachments)

    def tool_result(self, result: ToolResult) -> RawEvent:
        """One call may run several commands or read several files, each with an outcome of its own."""
        content = unpacked(result.content)
        outcomes = [each for each in as_records(content) or [as_dict(content)] if "success" in each]
        if not outcomes:
            return super().tool_result(result)
        texts = ["\n".join(filter(None, map(as_text, (each.get("result"), each.get("error"))))) for each in outcomes]
        if len(outcomes) > 1:
            texts = [f"{as_text(each.get('query'))}\n{text}" for each, text in zip(outcomes, texts, strict=True)]
        texts += [words_in(each) for each in as_list(content) if each not in outcomes and not attachments_in([each])]
        errors = [as_text(each.get("error")) for each in outcomes if each["success"] is False]
        code = exit_code_in(_EXIT_CODE, errors[0]) if errors else None
        failed = bool(errors or result.is_error)
        return self.result(
            result.call_id, "\n\n".join(texts), failed, exitCode=code, attachments=attachments_in(content)
        )


def usage_of(metrics: Record) -> Record:
    """Cline works the cost out itself, and a 0 means that it had no price."""
    return {name: value for name, value in metrics.items() if name != "cost"} | present(
        estimatedCostUsd=metrics.get("cost") or None
    )


def _is_session(record: Json) -> bool:
    return {"version", "updated_at", "sessionId", "messages"} <= as_dict(record).keys()
