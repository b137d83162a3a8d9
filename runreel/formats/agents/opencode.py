"""opencode sessions: what `opencode export` prints, the same from its database, and `opencode run --format json`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import ClassVar

from runreel.formats.agents.base import AgentReader
from runreel.formats.reader import Item, Origin, content_id
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import (
    Json,
    Record,
    as_count,
    as_dict,
    as_list,
    as_number,
    as_records,
    as_str,
    as_text,
    first_of,
    present,
)

# The database's first record, so that one with no session, or none that has changed, is still known.
DATABASE = {"opencode": "database"}
_UNNAMED = re.compile(r"(New|Child) session( - [0-9T:.Z-]+)?")


class _PartReader(AgentReader):
    name = "opencode"
    tools: ClassVar = {
        ToolKind.TEXT_EDITOR: "list patch lsp",
        ToolKind.SEARCH: "codesearch",
        ToolKind.NEED_ACCEPT: "question plan_exit",
    }
    plain_records = ("patch", "agent", "subtask", "retry", "compaction")
    # Parts have times of their own, and a call and its result are one part.
    trusts_times = True

    def begin_step(self, step_id: Json) -> None:
        self.reply_id = f"reply-{as_text(step_id)}"

    def part(self, part: Record, fallback_id: str) -> Iterator[RawEvent]:
        kind, part_id = part.get("type"), as_text(part.get("id")) or fallback_id
        self.move_to(part_id, _time_of(part, "start"))
        if kind == "text":
            yield from self.say("assistant", as_str(part.get("text")))
        elif kind == "reasoning":
            yield from self.think(as_str(part.get("text")))
        elif kind == "tool":
            yield from self._tool(part, part_id, as_dict(part.get("state")))
        elif kind == "step-start":
            self.begin_step(part_id)
        elif kind == "step-finish":
            yield self.reply(_usage_of(part), reply_id=self.reply_id or "")
            self.reply_id = None
        elif kind == "file":
            yield from self.say("assistant", "", _attachments([part]))
        elif kind in ("snapshot", "compaction"):
            self.passed_over[kind] += 1
        else:
            yield self.plain(kind, part)

    def _tool(self, part: Record, part_id: str, state: Record) -> Iterator[RawEvent]:
        if state.get("status") == "pending":
            self.passed_over["call that the model was still writing"] += 1
            return
        call_id, details = as_text(part.get("callID")) or part_id, as_dict(state.get("metadata"))
        self.move_to(part_id, _time_of(state, "start"))
        yield from self.call(call_id, part.get("tool"), state.get("input"))
        if state.get("status") != "running":
            self.move_to(f"{part_id}:result", _time_of(state, "end"))
            code = as_number(details.get("exit"))
            yield self.result(
                call_id,
                state.get("error") or state.get("output"),
                bool(code) or state.get("status") == "error",
                exitCode=code,
                diff=as_str(details.get("diff")) or None,
                attachments=_attachments(state.get("attachments")),
            )

    def died(self, error: Json) -> Iterator[RawEvent]:
        name = first_of(error, "name")
        why = first_of(as_dict(error).get("data"), "message") or name or error
        yield from self.turn("stopped" if name == "MessageAbortedError" else "error", why)


class OpencodeReader(_PartReader):
    """A record is a session with its messages, or one more message of the session before it."""

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._info: Record = {}
        self._roots: dict[str, str] = {}
        # By subagent, the calls that gave it a task: when each began, and its id.
        self._tasks: dict[str, list[tuple[int, str]]] = defaultdict(list)
        # The ids of messages that an undo has deleted. They sort by time.
        self._removed: list[str] = []
        # The event before the message from which the session is undone for now.
        self._undone_after: list[str | None] = []

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return sample[0] == DATABASE or any(map(_is_session, sample))

    def read(self, record: Json) -> Iterator[Item]:
        if _is_session(record):
            yield from self.finish()
            yield from self._session(record["info"], record)
            for message in as_list(record["messages"]):
                yield from self._message(message)
        elif record != DATABASE:
            yield from self._message(record)

    def finish(self) -> Iterator[Item]:
        for tip in self._undone_after:
            self.move_to(f"undo-{as_text(first_of(self._info.get('revert'), 'messageID'))}")
            yield from self.branch(tip)
        self._undone_after = []

    def _session(self, info: Record, record: Record) -> Iterator[Item]:
        parent = as_str(info.get("parentID"))
        self._roots[info["id"]] = self._roots.get(parent, parent) or info["id"]
        self.start_session(self._roots[info["id"]])
        self._info, self._removed = info, sorted(map(as_text, as_list(record.get("removed"))))
        self.time = _time_of(info, "created")
        if record.get("unread"):
            self.left_out["session that a newer opencode stored in another form"] += 1
        if parent:
            self.scope = {"agentId": info["id"]}
        elif record["messages"] or record.get("count"):
            yield self.info(version=info.get("version"), cwd=info.get("directory"))
            if not _UNNAMED.fullmatch(title := as_str(info.get("title"))):
                yield from self.named(title)
            yield self.replace_stand_in()

    def _message(self, record: Json) -> Iterator[RawEvent]:
        info, parts = as_dict(as_dict(record).get("info")), as_records(as_dict(record).get("parts"))
        message_id, created = as_text(info.get("id")) or content_id(record), _time_of(info, "created")
        # A fork's messages keep their times, and get new ids.
        self.is_copying = 0 < created < _time_of(self._info, "created")
        if tasks := self._tasks.get(as_str(self._info.get("id"))):
            self.scope["parentActionId"] = max((task for task in tasks if task[0] <= created), default=tasks[0])[1]
        yield from self._undoing(message_id, created)
        self.move_to(message_id, created)
        if info.get("role") == "user":
            yield from self._user(parts)
        elif info.get("role") == "assistant":
            yield from self._assistant(info, parts, message_id)
        else:
            yield self.plain(info.get("role"), record)

    def _undoing(self, message_id: str, created: int) -> Iterator[RawEvent]:
        if message_id == first_of(self._info.get("revert"), "messageID"):
            self._undone_after = [self.tip]
        if self._removed and self._removed[0] < message_id:
            # An earlier import may hold what was deleted here.
            self.move_to(f"removed-{self._removed[0]}", created)
            self._removed = [removed for removed in self._removed if removed > message_id]
            tip = self.tip
            yield self.emit(EventType.BRANCH) | {"after": tip}

    def _user(self, parts: list[Record]) -> Iterator[RawEvent]:
        typed = [part for part in parts if part.get("type") == "text" and not first_of(part, "synthetic", "ignored")]
        files = [part for part in parts if part.get("type") == "file"]
        yield from self.prompt("\n\n".join(as_str(part.get("text")) for part in typed), _attachments(files))
        yield from self.turn("running")
        for part in (part for part in parts if part not in typed and part not in files):
            if part.get("type") == "text":
                self.move_to(part.get("id") or content_id(part))
                yield from self.say("system", as_str(part.get("text")), folded=True)
            else:
                yield from self.part(part, content_id(part))

    def _assistant(self, info: Record, parts: list[Record], message_id: str) -> Iterator[RawEvent]:
        self.model, ended = info.get("modelID"), _time_of(info, "completed")
        self.begin_step(message_id)
        for number, part in enumerate(parts):
            state = as_dict(part.get("state"))
            if child := as_str(as_dict(state.get("metadata")).get("sessionId")):
                self._tasks[child].append((_time_of(state, "start"), as_text(first_of(part, "callID", "id"))))
            if not ended and "time" in part and part.get("type") != "retry" and not _time_of(part, "end"):
                self.passed_over["text that the model was still writing"] += 1
            elif info.get("summary") is True and part.get("type") == "text":
                self.move_to(f"{message_id}-{number}")
                yield from self.compacted(part.get("text"))
            else:
                yield from self.part(part, f"{message_id}-{number}")
        # Calls may end in any order, and a message's end is after them all.
        self.move_to(message_id, ended)
        kinds = [part.get("type") for part in parts]
        if ended and "step-finish" not in kinds and first_of(info.get("tokens"), "input", "output"):
            yield self.reply(_usage_of(info), reply_id=self.reply_id or "")
        if info.get("error"):
            yield from self.died(info["error"])
        elif ended and ("tool" not in kinds or not info.get("finish")):
            yield from self.turn("stopped")


class OpencodeOutputReader(_PartReader):
    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self.stand_in()
        self._has_calls = False
        self._described: Json = None

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any(map(_is_output, as_records(sample[:3])))

    def read(self, record: Json) -> Iterator[Item]:
        line = as_dict(record)
        if _is_output(line) and line["sessionID"] != self._described:
            self.start_session(line["sessionID"])
            self.stand_in()
            self._described = line["sessionID"]
            yield self.info()
        part = as_dict(line.get("part"))
        self.move_to(line_id := content_id(record), line.get("timestamp"))
        if line.get("type") == "error":
            yield from self.died(line.get("error"))
        elif not part:
            yield self.plain(line.get("type"), record)
        else:
            yield from self.part(part, line_id)
            self._has_calls = part.get("type") == "tool" or (self._has_calls and part.get("type") != "step-start")
            if part.get("type") == "step-finish":
                yield from self.turn("running" if self._has_calls else "stopped")


def _is_session(record: Json) -> bool:
    return "messages" in as_dict(record) and as_str(as_dict(record.get("info")).get("id")).startswith("ses_")


def _is_output(line: Record) -> bool:
    return (
        as_str(line.get("sessionID")).startswith("ses_")
        and "timestamp" in line
        and bool(first_of(line, "part", "error"))
    )


def _time_of(holder: Record, name: str) -> int:
    return as_count(as_dict(holder.get("time")).get(name)) or 0


def _usage_of(holder: Record) -> Record:
    """A cost of 0 means that opencode had no price."""
    return as_dict(holder.get("tokens")) | present(estimatedCostUsd=holder.get("cost") or None)


def _attachments(files: Json) -> list[Record] | None:
    """A file that is only named is listed, and never opened."""
    return [
        present(
            type="image" if as_str(file.get("mime")).startswith("image/") else "document",
            fileName=as_str(file.get("filename")) or "file",
            url=url if (url := as_str(file.get("url"))).startswith("data:") else None,
        )
        for file in as_records(files)
    ] or None
