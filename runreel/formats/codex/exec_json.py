"""The output of `codex exec --json`. It is a sketch of the run, so its events give way to the rollout's."""

from collections import Counter
from collections.abc import Iterator

from runreel.formats.codex.exec_runs import next_mark, runs_before
from runreel.formats.codex.items import Work, error_in, has_failed, work_in
from runreel.formats.reader import INVENTED_GAP_MS, Item, LoggedType, Origin, SessionInfo
from runreel.formats.transcript import TranscriptReader
from runreel.messages.usage import Usage, read_usage
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.timestamps import now_ms
from runreel.schema.values import Json, Record, as_count, as_dict, as_records, as_str, as_text, one_line

_MOST_EVENTS_A_LINE = 2


class CodexExecReader(TranscriptReader):
    name = "codex exec --json"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._mark = self._error = ""
        # How many runs have had each mark, since two can begin alike.
        self._marks: Counter[str] = Counter()
        self._open: set[str] = set()

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any(line.get("type") == "thread.started" and "thread_id" in line for line in as_records(sample[:5]))

    def read(self, record: Json) -> Iterator[Item]:
        line = as_dict(record)
        if (kind := as_str(line.get("type"))) == "thread.started":
            yield self._start_run(one_line(as_text(line.get("thread_id")), 128) or self.session_id)
        self._mark = next_mark(self._mark, record)
        self._marks[self._mark] += 1
        self.move_to(f"{self._mark}-{self._marks[self._mark]}")
        for event in self._events(kind, line if line else {"value": record}):
            if self.origin.path is None:
                # With no file to date it by, a line happened when it came.
                event["timestamp"] = now_ms()
            yield event | {"provisional": True}

    def _start_run(self, thread_id: str) -> SessionInfo:
        self._open.clear()
        if thread_id != self.session_id:
            self.start_session(thread_id)
            for run in runs_before(self.origin.path, thread_id) if self.origin.path else ():
                self._marks.update(run.marks)
                length = len(run.marks) * _MOST_EVENTS_A_LINE * INVENTED_GAP_MS
                self._last_time = max(self._last_time or 0, run.modified) + length
            if (self._last_time or 0) < self.origin.modified:
                self._last_time = None
        return SessionInfo(thread_id, {"metadata": {"format": "Codex CLI"}})

    def _events(self, kind: str, line: Record) -> Iterator[RawEvent]:
        if kind in ("item.started", "item.updated", "item.completed"):
            yield from self._item(as_dict(line.get("item")), is_done=kind == "item.completed")
        elif kind == "turn.started":
            self._error = ""
            yield self.emit(EventType.STATUS_UPDATE, agentStatus="running")
        elif kind == "turn.completed":
            if counts := _usage_in(as_dict(line.get("usage"))):
                # The usage is the thread's running total, so each run revises one model call.
                self.reply_id = "thread-usage"
                yield self.model_call(counts)
                self.reply_id = None
            yield self.emit(EventType.STATUS_UPDATE, agentStatus="stopped")
        elif kind == "error" and as_str(line.get("message")).startswith("Reconnecting"):
            yield self.emit(LoggedType("notice"), content=line["message"])
        elif kind in ("error", "turn.failed"):
            if (error := error_in(line) or as_text(line.get("message")) or kind) != self._error:
                yield self.emit(EventType.STATUS_UPDATE, agentStatus="error", errorMsg=error)
            self._error = error
        elif kind != "thread.started":
            yield self.plain(kind, line)

    def _item(self, item: Record, is_done: bool) -> Iterator[RawEvent]:
        kind = item.get("type")
        if work := work_in(item):
            yield from self._work(item, work, is_done)
        elif kind == "todo_list":
            todos = as_records(item.get("items"))
            tasks = [
                {"title": todo.get("text"), "status": "done" if todo.get("completed") else "todo"} for todo in todos
            ]
            yield self.emit(EventType.PLAN_UPDATE, tasks=tasks)
        elif kind not in ("agent_message", "plan", "reasoning", "error"):
            yield self.plain(kind, item)
        elif not is_done:
            self.passed_over["unfinished message"] += 1
        elif kind == "reasoning":
            yield from self.think(as_str(item.get("text")))
        elif kind == "error":
            yield self.emit(LoggedType("notice"), content=item.get("message"))
        else:
            yield from self.say("assistant", as_str(item.get("text")))

    def _work(self, item: Record, work: Work, is_done: bool) -> Iterator[RawEvent]:
        name = as_text(item.get("id"))
        if name not in self._open:
            self._open.add(name)
            yield from self.call(name, work.name, work.arguments)
        if is_done:
            self._open.remove(name)
            # A search has its query only at its end, and a start may have been taken for that of an earlier run.
            fields = work.fields | {"arguments": work.arguments, "errorMsg": error_in(item)}
            yield self.result(name, work.result, has_failed(item), **fields)


def _usage_in(usage: Record) -> Usage:
    """With a total, as a rollout has, the input is known to include the cache."""
    total = sum(as_count(usage.get(name)) or 0 for name in ("input_tokens", "output_tokens"))
    return read_usage({"total_tokens": total} | usage) if total else {}
