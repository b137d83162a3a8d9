"""What the readers of agents' transcripts share: prompts, replies, calls and their results, as events."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Unpack, cast

from runreel.analysis.plans import tasks_in
from runreel.formats.reader import Item, LoggedType, Origin, Reader, content_id
from runreel.messages.prompts import split_task
from runreel.messages.usage import Usage, counts_in, read_usage
from runreel.schema.event_types import EventType
from runreel.schema.events import EventFields, RawEvent, Sender
from runreel.schema.tool_kinds import ToolKind, kind_of
from runreel.schema.values import (
    Json,
    Record,
    as_dict,
    as_records,
    as_str,
    as_text,
    first_of,
    one_line,
    present,
    unpacked,
)

_LONGEST_NAME = 80


class TranscriptReader(Reader):
    """An event's id is its record's id and its place in that record, so a longer copy of a log repeats the ids."""

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self.start_session(self.session_id)

    def start_session(self, session_id: str) -> None:
        super().start_session(session_id)
        self.time: Json = None
        self.model: Json = None
        # Fields for every event from here on, such as a subagent's `agentId`.
        self.scope: EventFields = {}
        self.reply_id: str | None = None
        self.has_prompt = False
        self.counted: Counter[str] = Counter()
        # The calls of the latest reply that have no result yet.
        self.unanswered: list[str] = []
        self._reply_has_usage = False
        self._tools: dict[str, EventFields] = {}
        self._record_id, self._place = "start", 0
        # While true, events are `copied`: another session made them, and counts them.
        self.is_copying = False
        # By lane, the id of its latest event; and for `follow`, its latest record.
        self._tips: dict[str, str] = {}
        self._last_records: dict[str, str] = {}
        self._tips_after: dict[str, str | None] = {}
        self._last_model_call = ""

    def move_to(self, record_id: Json, time: Json = None) -> None:
        """Begin a record. One with no time happened when the one before it did."""
        self._record_id, self._place = as_text(record_id), 0
        self.time = time or self.time

    def start_clock(self, times: Iterable[Json]) -> None:
        """Date the records that come before the first one with a time."""
        self.time = next(filter(None, times), None)

    def emit(self, event_type: EventType | LoggedType, /, **fields: Unpack[EventFields]) -> RawEvent:
        self._place += 1
        given = cast(EventFields, present(**fields))
        return self.event(event_type, f"{self._record_id}:{self._place}", self.time, **self.scope | given)

    def event(
        self, event_type: EventType | LoggedType, event_id: str, time: Json = None, /, **fields: Unpack[EventFields]
    ) -> RawEvent:
        is_revision = event_type == EventType.LLM_CALL and event_id == self._last_model_call
        if event_type == EventType.LLM_CALL:
            self._last_model_call = event_id
        if not is_revision:
            self._tips[_lane_in(fields)] = event_id
        if self.is_copying:
            fields.setdefault("copied", True)
        return super().event(event_type, event_id, time, **fields)

    @property
    def tip(self) -> str | None:
        """The id of this lane's latest event. Keep it to `branch` from here later."""
        return self._tips.get(_lane_in(self.scope))

    def branch(self, after: str | None, description: str = "") -> Iterator[RawEvent]:
        """Go on from an earlier `tip`, or with None from the start. What came since is shown as undone."""
        if after != self.tip:
            self.reply_id, self.unanswered = None, []
            yield self.emit(EventType.BRANCH, description=description or None) | {"after": after}

    def follow(self, parent_id: Json, description: str = "") -> Iterator[RawEvent]:
        """For a log whose records name their parents. Call it after `move_to` for each, even one that gives no event.

        No parent means the start. A parent that was never seen is taken for the record before.
        """
        lane, parent = _lane_in(self.scope), as_text(parent_id)
        last, self._last_records[lane] = self._last_records.get(lane), self._record_id
        if last is None:
            # The start is after whatever opens the log.
            self._tips_after[f"start:{lane}"] = self.tip
            return
        self._tips_after[last] = self.tip
        if (parent := parent or f"start:{lane}") in self._tips_after:
            yield from self.branch(self._tips_after[parent], description)

    def plain(self, kind: Json, data: Json, folded: bool = True) -> RawEvent:
        """A record that has no better form, kept as it came."""
        return self.emit(LoggedType(one_line(as_str(kind), _LONGEST_NAME) or "record"), data=data, folded=folded)

    def say(self, sender: Sender, text: str, attachments: Json = None, folded: bool = False) -> Iterator[RawEvent]:
        if text.strip() or attachments:
            yield self.emit(
                EventType.CHAT, sender=sender, content=text, attachments=attachments or None, folded=folded or None
            )

    def prompt(self, text: str, attachments: Json = None) -> Iterator[RawEvent]:
        task, template = (text, "") if self.has_prompt else split_task(text)
        self.has_prompt = self.has_prompt or bool(text.strip())
        yield from self.say("user", task, attachments)
        # The template stays the user's, since a resumed run needs its instructions.
        yield from self.say("user", template, folded=True)

    def think(self, text: str) -> Iterator[RawEvent]:
        if text.strip():
            yield self.emit(EventType.EXPLANATION, content=text.strip())

    def reply(self, usage: Json = None, model: Json = None, reply_id: str = "") -> RawEvent:
        """A model call. The tool calls that follow belong to it."""
        self.reply_id, self.unanswered = reply_id or f"reply-{self._record_id}", []
        self.model = as_str(model) or self.model
        return self.model_call(self.usage_in(usage))

    def model_call(self, counts: Usage) -> RawEvent:
        self.counted.update(counts_in(counts))
        self._reply_has_usage = bool(counts)
        fields: EventFields = {
            "status": "success",
            **self.scope,
            "callId": self.reply_id,
            "model": as_str(self.model) or None,
            "usage": counts or None,
        }
        return self.event(EventType.LLM_CALL, as_text(self.reply_id), self.time, **fields)

    def uncounted(self, totals: Json) -> Usage:
        """What running totals hold beyond the model calls so far; nothing if that is no token at all."""
        whole = counts_in(read_usage(totals))
        counts = read_usage({name: max(0, count - self.counted[name]) for name, count in whole.items()})
        return counts if counts.get("inputTokens") or counts.get("outputTokens") else {}

    def catch_up(self, totals: Json) -> Iterator[RawEvent]:
        """Give the tokens that only running totals report to the latest reply, or to a new one if it has its own."""
        if counts := self.uncounted(totals):
            is_new = self._reply_has_usage or not self.reply_id
            yield self.reply(counts) if is_new else self.model_call(counts)

    def call(
        self, call_id: Json, name: Json, arguments: Json, kind: ToolKind | None = None, /, **fields: Unpack[EventFields]
    ) -> Iterator[RawEvent]:
        """`kind` chooses the panel where the tool's name does not."""
        action_id = as_text(call_id) or f"call-{self._record_id}-{self._place}"
        tool: EventFields = {
            "tool": kind.value if kind else as_text(name) or "tool",
            "toolName": as_text(name) if kind else None,
        }
        # Its result is a copy if it is one, whenever that comes.
        self._tools[action_id] = tool | {"copied": self.is_copying or None}
        self.unanswered.append(action_id)
        given = unpacked(arguments)
        start: EventFields = {"status": "start", "actionId": action_id, "callId": self.reply_id, "arguments": given}
        yield self.emit(EventType.TOOL_USED, **start | tool | fields)
        if kind_of(tool["tool"]) == ToolKind.PLAN and (
            tasks := tasks_in(first_of(given, "plan", "todos", "task_list"))
        ):
            yield self.emit(EventType.PLAN_UPDATE, tasks=tasks, folded=True)

    def result(
        self, call_id: Json, result: Json, failed: bool = False, name: Json = None, /, **fields: Unpack[EventFields]
    ) -> RawEvent:
        """With no id, this answers the first call of the latest reply that still waits."""
        action_id = as_text(call_id) or next(iter(self.unanswered), "")
        if action_id in self.unanswered:
            self.unanswered.remove(action_id)
        tool = self._tools.pop(action_id, {"tool": as_str(name) or None})
        end: EventFields = {"status": "error" if failed else "success", "actionId": action_id or None, "result": result}
        return self.emit(EventType.TOOL_USED, **end | tool | fields)

    def conclude(self, patch: Json, outcome: Json, failed: bool) -> Iterator[RawEvent]:
        """The end of a benchmark run: the patch that it handed in, and why it stopped."""
        self.move_to("patch")
        if text := as_str(patch).lstrip():
            is_diff = text.startswith(("diff ", "--- "))
            yield self.emit(EventType.FILE, fileName="submission.diff" if is_diff else "submission.txt", content=text)
        self.move_to("outcome")
        if outcome:
            yield self.emit(
                EventType.STATUS_UPDATE, agentStatus="error" if failed else "stopped", description=as_text(outcome)
            )


class TrajectoryReader(TranscriptReader):
    """For a format in which one record is a whole run."""

    @staticmethod
    @abstractmethod
    def is_trajectory(record: Record) -> bool: ...

    @abstractmethod
    def read_trajectory(self, record: Record) -> Iterator[Item]: ...

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any(map(cls.is_trajectory, as_records(sample)))

    def read(self, record: Json) -> Iterator[Item]:
        if self.is_trajectory(as_dict(record)):
            yield from self.read_trajectory(record)
        else:
            self.left_out["record that is not a trajectory"] += 1


def _lane_in(fields: EventFields) -> str:
    return as_text(fields.get("parentActionId") or fields.get("agentId"))


def run_id(name: Json, *opening: Json) -> str:
    """A session id for a run whose name, such as a benchmark task's, other runs have too."""
    digest = content_id(name, *opening)
    return f"{label}-{digest[:12]}" if (label := one_line(as_text(name), _LONGEST_NAME)) else digest
