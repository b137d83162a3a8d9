"""pi sessions, `~/.pi/agent/sessions/--PROJECT--/TIME_ID.jsonl`, and what `pi --mode json` prints."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from runreel.analysis import exit_codes
from runreel.errors import InvalidInput
from runreel.formats.agents.base import AgentReader, exit_code_in
from runreel.formats.reader import Item, Origin
from runreel.messages.attachments import attachments_in
from runreel.messages.content import text_of
from runreel.schema import timestamps
from runreel.schema.events import RawEvent
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, Record, as_dict, as_list, as_number, as_records, as_str, as_text, first_of

# The output of `--mode json` has each message whole in `message_end`, and again in these.
_REPEATS = ("agent_", "turn_", "message_", "tool_execution_", "bash_execution_", "compaction_start")
_NOTES = """model_change thinking_level_change thinking_level_changed custom label context_edit queue_update
    auto_retry_start auto_retry_end extension_error compaction compaction_end branch_summary"""


class PiReader(AgentReader):
    """One reader for both, since they begin with the same line."""

    name = "pi"
    tools: ClassVar = {ToolKind.TEXT_EDITOR: "find", ToolKind.SUBAGENT: "subagent"}
    plain_records = tuple(_NOTES.split())

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._header: Record = {}
        self._has_entries = False

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        # Other agents have the same first line.
        lines = as_records(sample[1:])
        messages = [as_dict(line.get("message")) for line in lines if line.get("type") in ("message", "message_end")]
        blocks = [block.get("type") for message in messages for block in as_records(message.get("content"))]
        is_own = any(message.get("role") for message in messages) or (
            not messages and all("type" in line for line in lines)
        )
        return _is_header(sample[0]) and is_own and "tool_use" not in blocks and "tool_result" not in blocks

    def read(self, record: Json) -> Iterator[Item]:
        line = as_dict(record)
        kind = as_str(line.get("type"))
        if _is_header(line):
            self.start_session(line["id"])
            self._header, self._has_entries, self.time = line, False, line["timestamp"]
            yield self.info(cwd=line["cwd"], parentSession=_parent_of(line) or None)
            return
        if not self._has_entries:
            self._has_entries = True
            if "timestamp" in line:
                yield self.replace_stand_in()
            else:
                self.stand_in()
        # A fork begins with its parent's entries, which keep their times.
        self.is_copying = bool(_parent_of(self._header)) and _is_before(
            line.get("timestamp"), self._header["timestamp"]
        )
        if "parentId" in line and line.get("id"):
            self.move_to(line["id"], line.get("timestamp"))
            yield from self.follow(line["parentId"])
        if kind != "message_end" and kind.startswith(_REPEATS):
            self.passed_over[kind] += 1
        else:
            yield from self._entry(
                as_dict(line.get("entry")) if kind == "entry_appended" else line or {"value": record}
            )

    def _entry(self, entry: Record) -> Iterator[Item]:
        kind, message = entry.get("type"), as_dict(entry.get("message"))
        time = entry.get("timestamp") or message.get("timestamp")
        # Not the entry's own id: pi makes those up when it brings a file of version 1 up to date.
        self.move_to(self.id_from(kind, time or self.time, message.get("role"), message.get("toolCallId")), time)
        if kind in ("message", "message_end"):
            yield from self._message(message)
        elif kind in ("session_info", "session_info_changed"):
            yield from self.named(as_str(entry.get("name")))
        elif kind == "custom_message":
            yield from self._message(entry | {"role": "custom"})
        elif kind == "compaction" or (kind == "compaction_end" and entry.get("result")):
            entry = as_dict(entry.get("result")) or entry
            yield from self.compacted(entry.get("summary"))
        elif kind == "branch_summary":
            yield self.plain(kind, entry.get("summary"), folded=False)
        elif kind != "usage":
            yield self.plain(kind, {name: value for name, value in entry.items() if name not in ("id", "parentId")})
        yield from self.side_call(entry.get("usage"), entry.get("model") or self.model)

    def _message(self, message: Record) -> Iterator[RawEvent]:
        role, content = message.get("role"), message.get("content")
        if role == "user":
            yield from self.message(message)
            yield from self.turn("running")
        elif role == "assistant":
            yield from self._reply(message)
        elif role == "toolResult":
            text, failed = text_of(content), message.get("isError") is True
            yield self.result(
                message.get("toolCallId"),
                text,
                failed,
                message.get("toolName"),
                exitCode=exit_code_in(exit_codes.IN_PI, text) if failed else None,
                diff=as_str(as_dict(message.get("details")).get("patch")) or None,
                attachments=attachments_in(content),
            )
            yield from self.unknown_blocks(content)
            yield from self.side_call(message.get("usage"), self.model)
        elif role == "system":
            sections = map(as_str, as_dict(message.get("sections")).values())
            yield from self.say(
                "system", "\n\n".join(filter(None, (text_of(content), *sections))), folded=self.has_prompt
            )
        elif role in ("custom", "hookMessage"):
            yield from self.say("system", text_of(content), attachments_in(content), folded=True)
        elif role == "bashExecution":
            yield from self._own_command(message)
        elif role in ("compactionSummary", "branchSummary"):
            yield from self.compacted(message.get("summary"))
        else:
            yield self.plain(role, message)

    def _reply(self, message: Record) -> Iterator[RawEvent]:
        stop, usage, model = message.get("stopReason"), message.get("usage"), message.get("model")
        why = message.get("errorMessage") or stop
        yield self.failed_reply(usage, model, why) if stop == "error" else self.reply(usage, model)
        for block in as_list(message.get("content")) or [message.get("content")]:
            if as_dict(block).get("type") == "toolCall":
                yield from self.call(block.get("id"), block.get("name"), block.get("arguments"))
            elif block:
                yield from self.message({"role": "assistant", "content": [block]})
        if stop in ("error", "aborted"):
            yield from self.turn("error" if stop == "error" else "stopped", why)
        else:
            # It may be a retry, after a failure.
            yield from self.turn("running" if self.unanswered else "stopped")

    def _own_command(self, message: Record) -> Iterator[RawEvent]:
        """One that the user ran with `!`."""
        self.reply_id, code = None, as_number(message.get("exitCode"))
        unseen = message.get("excludeFromContext") is True or None
        yield from self.call(
            None, "bash", {"command": message.get("command")}, description="Run by the user", unseen=unseen
        )
        failed = bool(code or message.get("cancelled"))
        yield self.result(self.unanswered[-1], message.get("output"), failed, exitCode=code, unseen=unseen)


def _is_header(record: Json) -> bool:
    return as_dict(record).get("type") == "session" and {"id", "timestamp", "cwd"} <= record.keys()


def _parent_of(header: Record) -> str:
    """It is given as the path of a file, whose name is a time and the id."""
    name = re.split(r"[/\\]", as_text(first_of(header, "parentSession", "branchedFrom")))[-1].removesuffix(".jsonl")
    return name.partition("Z_")[2] or name


def _is_before(time: Json, other: Json) -> bool:
    with suppress(InvalidInput):
        return time is not None and other is not None and timestamps.to_ms(time) < timestamps.to_ms(other)
    return False
