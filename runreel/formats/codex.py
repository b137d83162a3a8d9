"""Codex CLI rollouts: `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

from runreel.analysis.tool_details import ToolDetails
from runreel.formats.codex_subagents import find_spawn, parent_of, subagent_files
from runreel.formats.messages import MessageReader
from runreel.formats.reader import Item, Origin
from runreel.messages.attachments import images
from runreel.messages.content import text_of
from runreel.messages.reading import is_from_model
from runreel.messages.usage import counts_in, read_usage
from runreel.schema.event_types import EventType
from runreel.schema.events import AgentStatus, EventFields, RawEvent, Sender
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, Record, as_dict, as_str, as_text, first_of, one_line

_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
# Screen events that repeat what a call and its output hold.
_REPEATS = ("_begin", "_end", "_delta", "item_started", "item_completed", "section_break", "view_image_tool_call")
_STATUSES: dict[str, AgentStatus] = {
    "task_started": "running",
    "turn_started": "running",
    "task_complete": "stopped",
    "turn_complete": "stopped",
    "turn_aborted": "stopped",
    "error": "error",
}
_TAGGED = re.compile(r"<([a-z]+(?:[_ ][a-z]+)+|skill)>.*</\1>|</?image\b[^>]*>", re.DOTALL)


class CodexReader(MessageReader):
    name = "Codex CLI"
    failure_prefixes = (
        "apply_patch verification failed",
        "execution error",
        "exec_command failed",
        "write_stdin failed",
        "failed to parse function arguments",
        "patch rejected",
        "exec command rejected",
    )

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._meta = next(filter(None, map(_meta_in, origin.sample)), {})
        self.session_id = one_line(as_text(self._meta.get("id")), 128) or self.session_id
        self._thread_id = self.session_id
        self._spawn = find_spawn(origin.path, self._meta) if origin.path else None
        if self._spawn:
            self.session_id = self._spawn.session_id
            self.scope = {"agentId": self._meta.get("agent_nickname") or self._thread_id}
            self.scope["parentActionId"] = self._spawn.call_id
        self._line_count = 0
        self._stream = ""
        # Messages that one stream has shown and the other may yet repeat.
        self._shown: Counter[tuple[str, str, str]] = Counter()
        self._is_answered = self._is_billed = True
        self._replays_parent = bool(self._meta.get("forked_from_id"))

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        lines = map(as_dict, sample)
        return any(_meta_in(line) or (line.get("type") in _LINE_TYPES and "payload" in line) for line in lines)

    def companions(self) -> list[Path]:
        return subagent_files(self.origin.path, self._thread_id) if self.origin.path else []

    @property
    def _line_id(self) -> str:
        """A subagent's events share a session with its parent's, and must not share their ids."""
        return f"{self._thread_id}/{self._line_count}" if self._spawn else str(self._line_count)

    def read(self, record: Json) -> Iterator[Item]:
        line = as_dict(record)
        self._line_count += 1
        self.move_to(self._line_id, line.get("timestamp"))
        # Early rollouts have no envelope: each line is an item.
        self._stream = as_str(line.get("type")) if "payload" in line else "response_item"
        payload = as_dict(line.get("payload", line))
        if meta := _meta_in(line):
            yield from self._session_meta(meta)
        elif not payload or "record_type" in payload:
            self.passed_over["empty record"] += 1
        elif self._stream == "turn_context":
            self.model, self._replays_parent = payload.get("model") or self.model, False
            self.passed_over["turn_context"] += 1
        elif self._spawn and self._replays_parent and payload.get("type") != "token_count":
            self.passed_over["record copied from the parent agent"] += 1
        elif self._stream == "response_item":
            yield from self._response_item(payload)
        elif self._stream == "event_msg":
            yield from self._screen_event(as_str(payload.get("type")), payload)
        elif self._stream == "compacted":
            yield from self.say("system", f"The context was compacted.\n\n{as_str(payload.get('message'))}".strip())
        else:
            yield self.plain(self._stream, payload)

    def _session_meta(self, meta: Record) -> Iterator[Item]:
        if meta is not self._meta or self._spawn:
            self.passed_over["session_meta"] += 1
            return
        yield self.info(
            version=meta.get("cli_version"),
            cwd=meta.get("cwd"),
            branch=as_dict(meta.get("git")).get("branch"),
            parentSession=parent_of(meta) or meta.get("forked_from_id"),
        )
        yield from self.say("system", text_of(meta.get("base_instructions")))

    def _response_item(self, item: Record) -> Iterator[RawEvent]:
        if not is_from_model(item):
            self._is_answered = True
        elif self._is_answered:
            self._begin_reply()
        if item.get("role") == "developer":
            yield from self.say("system", text_of(item.get("content")), folded=True)
        else:
            yield from self.message(item)

    def _begin_reply(self) -> None:
        self.reply_id, self.unanswered = f"reply-{self._line_id}", []
        self._is_answered = self._is_billed = False
        self._shown = Counter({said: count for said, count in self._shown.items() if count and said[1] != "user"})

    def _screen_event(self, kind: str, payload: Record) -> Iterator[RawEvent]:
        text = as_str(first_of(payload, "message", "text", "reason"))
        if kind == "user_message":
            yield from self.prompt(text, images(payload.get("images")))
        elif kind == "agent_message":
            yield from self.say("assistant", text)
        elif kind in ("agent_reasoning", "agent_reasoning_raw_content"):
            yield from self.think(text)
        elif kind == "token_count":
            yield from self._token_count(as_dict(payload.get("info")).get("total_token_usage"))
        elif kind in _STATUSES:
            if _STATUSES[kind] != "running":
                self._shown.clear()
            yield self.emit(EventType.STATUS_UPDATE, agentStatus=_STATUSES[kind], description=text or None)
        elif kind.endswith(_REPEATS):
            self.passed_over[kind] += 1
        else:
            yield self.plain(kind, payload)

    def _token_count(self, totals: Json) -> Iterator[RawEvent]:
        # The totals start again after the context overflows.
        if (total := read_usage(totals).get("inputTokens")) is not None and total < self.counted["inputTokens"]:
            self.counted.clear()
        counts = self.uncounted(totals)
        if not counts:
            self.passed_over["repeated token_count"] += 1
        elif self._replays_parent:
            self.counted.update(counts_in(counts))
            self.passed_over["token_count of the parent session"] += 1
        else:
            if self._is_billed:
                self._begin_reply()
            self._is_billed = True
            yield self.model_call(counts)

    def _is_repeat(self, sender: str, text: str) -> bool:
        """Most messages are logged twice, as the model saw them and as the screen did, in either order."""
        other = ("event_msg" if self._stream == "response_item" else "response_item", sender, text.strip())
        is_repeat = self._shown[other] > 0
        self._shown[other if is_repeat else (self._stream, *other[1:])] += -1 if is_repeat else 1
        return is_repeat

    def is_injected(self, text: str) -> bool:
        return super().is_injected(text) or bool(_TAGGED.fullmatch(text))

    def prompt(self, text: str, attachments: Json = None) -> Iterator[RawEvent]:
        # The two copies of a prompt can differ, as when it has an image.
        if (text.strip() or attachments) and not self._is_repeat("user", ""):
            yield from super().prompt(text, attachments)

    def say(self, sender: Sender, text: str, attachments: Json = None, folded: bool = False) -> Iterator[RawEvent]:
        if sender != "assistant" or not self._is_repeat(sender, text):
            yield from super().say(sender, text, attachments, folded)

    def think(self, text: str) -> Iterator[RawEvent]:
        if text.strip() and not self._is_repeat("reasoning", text):
            yield from super().think(text)

    def call(
        self, call_id: Json, name: Json, arguments: Json, kind: ToolKind | None = None, /, **fields: Unpack[EventFields]
    ) -> Iterator[RawEvent]:
        # Older models apply patches through the shell.
        view = ToolDetails({"tool": name, "arguments": arguments})
        start, end = view.command.find("*** Begin Patch"), view.command.rfind("*** End Patch")
        if view.kind == ToolKind.TERMINAL and view.command.startswith("apply_patch") and 0 < start < end:
            words = view.find("command")
            patch = as_str(words[1]) if isinstance(words, list) and len(words) == 2 else view.command[start:end]
            kind, fields = ToolKind.TEXT_EDITOR, {"diff": patch}
        return super().call(call_id, name, arguments, kind, **fields)


def _meta_in(record: Json) -> Record:
    line = as_dict(record)
    if line.get("type") == "session_meta":
        return as_dict(line.get("payload"))
    return (
        line if {"id", "timestamp", "instructions"} <= line.keys() <= {"id", "timestamp", "instructions", "git"} else {}
    )
