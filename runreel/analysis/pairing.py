"""Pairs events into calls, and gives every event its row on the timeline.

Events are taken in order of arrival, so the result can be kept up batch by batch or rebuilt from the log.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from runreel.messages.usage import read_usage
from runreel.schema import tool_kinds
from runreel.schema.events import MAX_NAME_LENGTH, Event, position
from runreel.schema.values import Json, as_count, as_str, as_text, first_of

RUNNING, SUCCESS, ERROR, FALLBACK = "running", "success", "error", "fallback"
CHUNK = "chunk"
MODEL = "model"
_STATUSES = {
    **dict.fromkeys(("start", "started", "argumentsfinished", "streaming", "running", "pending"), RUNNING),
    **dict.fromkeys(("error", "failed", "failure"), ERROR),
    "success": SUCCESS,
    "fallback": FALLBACK,
}
_KIND_BY_TYPE = {
    "explanation": "thinking",
    "chatDelta": "assistant",
    "statusUpdate": "status",
    "liveStatus": "live",
    "planUpdate": "tasks",
    "canvas": "canvas",
    "canvasImage": "artifact",
    "file": "file",
    "attachment": "file",
    "speechGenerationUpdate": "media",
    "videoGenerationUpdate": "media",
}
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def short_hash(*parts: Json) -> int:
    """A non-zero number for these values that fits both a database column and a JavaScript number."""
    return xxh3_64_intdigest(_encode_sorted(parts)) >> 11 or 1


def event_key(event_id: Json) -> int:
    return short_hash("event", event_id)


def call_key(event: Event, field: str | None = None) -> int:
    """The number for the call that an event names; 0 if it names none."""
    is_model = field is None and event["type"] == "llmCall"
    name = event.get(field or ("callId" if is_model else "actionId"))
    return 0 if name in (None, "") else short_hash(is_model, name)


def status_of(event: Event) -> str:
    status = as_str(event.get("status")).lower()
    return _STATUSES.get(status) or (ERROR if event.get("errorMsg") else SUCCESS)


class Call(msgspec.Struct):
    """One tool call or model call. It holds figures and digests; the words stay in its events."""

    row: int
    key: int
    kind: str
    seq: int
    started: int
    name: str = ""
    status: str = RUNNING
    has_start: bool = False
    lane: int = 0
    end_seq: int | None = None
    ended: int | None = None
    reported_ms: int | None = None
    duration_ms: int | None = None
    input_digest: int = 0
    output_digest: int = 0
    # The sum of its streamed output's bytes, which stays the same however that is cut into chunks.
    streamed_sum: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost: float | None = None


class Placement(NamedTuple):
    row: int
    # The row of the call that started this event's subagent; 0 for the main agent.
    lane: int
    kind: str
    phase: str
    folded: bool


class Pairing:
    def __init__(self, known: Iterable[Call] = ()) -> None:
        """`known` must hold the calls that the coming events can join: by key, by revision, open or startless."""
        self.calls: dict[int, Call] = {}
        self._by_key: dict[int, list[Call]] = defaultdict(list)
        self._open: dict[int, Call] = {}
        self._startless: dict[int, Call] = {}
        for call in sorted(known, key=lambda call: call.seq):
            self._remember(call)
            self._file(call)

    def place(self, event: Event, revised_row: int | None = None) -> Placement:
        """Take in an event that has its `id` and `seq`. `revised_row` is the row of the event that it revises."""
        lane = self._lane_of(event) if "parentActionId" in event or "agentId" in event else 0
        folded = event.get("folded") is True
        event_type = event["type"]
        if event_type in ("toolUsed", "llmCall"):
            call = self._call_for(event, revised_row)
            update_call(call, event)
            call.lane = call.lane or lane
            self._file(call)
            if event_type == "llmCall":
                folded = folded or (call.status != ERROR and not first_of(event, "output", "messages"))
            return Placement(call.row, call.lane, call.kind, status_of(event), folded)
        if event_type == "terminalUpdate":
            return self._place_output(event, lane, revised_row)
        return _place_plain(event, lane, folded)

    def forget(self, call: Call) -> None:
        """Drop a finished call, so that a long log can be read in flat memory."""
        del self.calls[call.row]
        self._startless.pop(call.row, None)
        if call.key:
            self._by_key[call.key].remove(call)
            if not self._by_key[call.key]:
                del self._by_key[call.key]

    def _remember(self, call: Call) -> None:
        self.calls[call.row] = call
        if call.key:
            self._by_key[call.key].append(call)

    def _file(self, call: Call) -> None:
        if call.status == RUNNING:
            self._open[call.row] = call
        else:
            self._open.pop(call.row, None)
        if call.has_start or call.key:
            self._startless.pop(call.row, None)
        else:
            self._startless[call.row] = call

    def _call_for(self, event: Event, revised_row: int | None) -> Call:
        kind = MODEL if event["type"] == "llmCall" else tool_kinds.kind_of(event.get("tool"))
        revised = self.calls.get(revised_row or 0)
        if revised and (revised.kind == MODEL) == (kind == MODEL):
            return revised
        key = call_key(event)
        call = self._match_by_key(event, key) if key else self._match_by_tool(event, kind)
        if call is None:
            row = short_hash(key, len(self._by_key[key])) if key else short_hash("call", event["seq"])
            while row in self.calls:
                row = short_hash(row)
            call = Call(row, key, kind, event["seq"], event["timestamp"])
            self._remember(call)
        return call

    def _match_by_key(self, event: Event, key: int) -> Call | None:
        if not (latest_first := self._by_key[key][::-1]):
            return None
        if _is_start(event):
            startless = [call for call in latest_first if not call.has_start]
            return min(startless, key=lambda call: _distance(call.started - event["timestamp"]), default=None)
        if running := [call for call in latest_first if call.status == RUNNING]:
            return min(running, key=lambda call: _distance(event["timestamp"] - call.started))
        last = latest_first[0]
        is_late_progress = status_of(event) == RUNNING and event["timestamp"] <= (last.ended or 0)
        return last if last.status == FALLBACK or is_late_progress else None

    def _match_by_tool(self, event: Event, kind: str) -> Call | None:
        name = _name_in(event)
        if _is_start(event):
            # Only an earlier time shows that this start belongs to a result that arrived before it.
            waiting = [call for call in self._startless.values() if event["timestamp"] < call.started]
        else:
            waiting = list(self._open.values())
        waiting = [call for call in waiting if (call.kind == MODEL) == (kind == MODEL)]
        if same_name := next((call for call in waiting if call.name == name), None):
            return same_name
        if name in ("", kind) or kind == MODEL:
            return next((call for call in waiting if not name or call.kind == kind), None)
        return next((call for call in waiting if call.name == kind), None)

    def _row_of(self, key: int, timestamp: int) -> int:
        """The row of the call with this key at this time; for a call not seen yet, the row that it will get."""
        started = (call for call in reversed(self._by_key.get(key, ())) if call.started <= timestamp)
        return next((call.row for call in started), None) or short_hash(key, 0)

    def _lane_of(self, event: Event) -> int:
        if parent := call_key(event, "parentActionId"):
            return self._row_of(parent, event["timestamp"])
        return short_hash("agent", event["agentId"]) if event.get("agentId") else 0

    def _place_output(self, event: Event, lane: int, revised_row: int | None) -> Placement:
        if key := call_key(event):
            row = self._row_of(key, event["timestamp"])
        else:
            running = (call.row for call in reversed(self._open.values()) if call.kind == "terminal")
            row = revised_row or next(running, None) or short_hash("shell", event.get("shellId"))
        if call := self.calls.get(row):
            call.streamed_sum += sum(as_text(event.get("content")).encode())
        return Placement(row, lane, "terminal", CHUNK, False)


def _distance(gap: int) -> tuple[bool, int]:
    """Ranks calls that share an id by the time from start to result, since late events arrive in any order."""
    return gap < 0, abs(gap)


def _is_start(event: Event) -> bool:
    return as_str(event.get("status")).lower() in ("start", "started")


def _name_in(event: Event) -> str:
    name = event.get("model") if event["type"] == "llmCall" else event.get("toolName") or event.get("tool")
    return as_text(name)[:MAX_NAME_LENGTH]


def update_call(call: Call, event: Event) -> None:
    status = status_of(event)
    if position(event) < (call.started, call.seq):
        call.started, call.seq = position(event)
    call.has_start = call.has_start or _is_start(event)
    if (name := _name_in(event)) and (call.name in ("", call.kind) or call.kind == MODEL):
        call.name = name
    if call.kind == tool_kinds.OTHER:
        call.kind = tool_kinds.kind_of(event.get("tool"))
    if call.kind != MODEL and (given := first_of(event, "arguments", "url", "message")) is not None:
        call.input_digest = short_hash(given)

    if status != RUNNING and event["timestamp"] >= (call.ended or 0):
        call.status, call.ended, call.end_seq = status, event["timestamp"], event["seq"]
        call.reported_ms = as_count(event.get("durationMs"))
        if call.kind != MODEL:
            call.output_digest = short_hash(status, first_of(event, "result", "errorMsg", "content", "detail"))
    if call.kind == MODEL and (status != RUNNING or call.ended is None) and (usage := read_usage(event.get("usage"))):
        call.input_tokens = usage.get("inputTokens", call.input_tokens)
        call.output_tokens = usage.get("outputTokens", call.output_tokens)
        call.cache_read_tokens = usage.get("cacheReadTokens", call.cache_read_tokens)
        call.cache_write_tokens = usage.get("cacheWriteTokens", call.cache_write_tokens)
    is_timed = call.has_start and event.get("timeEstimated") is not True
    measured = call.ended - call.started if call.ended is not None and is_timed else None
    call.duration_ms = measured if call.reported_ms is None else call.reported_ms


def _place_plain(event: Event, lane: int, folded: bool) -> Placement:
    event_type, phase = event["type"], ""
    kind = _KIND_BY_TYPE.get(event_type, "note")
    row = event_key(event["id"])
    if event_type == "chat":
        kind = event["sender"] if event.get("sender") in ("user", "system") else "assistant"
    elif event_type == "chatDelta":
        row = event_key(event.get("targetEventId") or event["id"])
    elif event_type == "canvasImage" and event.get("uid"):
        row = short_hash("artifact", event["uid"])
    elif event_type == "statusUpdate":
        phase = ERROR if event.get("agentStatus") == "error" else ""
        folded = folded or event.get("agentStatus") == "running" or event.get("noRender") is True
    return Placement(row, lane, kind, phase, folded)


def current_revisions(events: Iterable[Event]) -> list[Event]:
    """Of events in replay order, each id's last revision, in the place of its first."""
    return list({as_text(event["id"]): event for event in events}.values())


def streamed_output(events: Iterable[Event]) -> str:
    """The terminal output among a call's events, which are in replay order."""
    chunks = current_revisions(event for event in events if event["type"] == "terminalUpdate")
    return "".join(as_text(chunk.get("content")) for chunk in chunks)


def merge(events: Iterable[Event]) -> Event:
    """One call's events, in replay order, as a single event: later fields win, and an outcome outranks a start."""
    merged: Event = {}
    parts = [event for event in events if event["type"] in ("toolUsed", "llmCall")]
    for event in sorted(parts, key=lambda event: status_of(event) != RUNNING):
        merged.update({field: value for field, value in event.items() if value is not None})
    if parts:
        merged["status"] = next((status_of(e) for e in reversed(parts) if status_of(e) != RUNNING), RUNNING)
        is_timed = len(parts) > 1 and merged.get("timeEstimated") is not True
        if merged["status"] != RUNNING and is_timed and as_count(merged.get("durationMs")) is None:
            merged["durationMs"] = parts[-1]["timestamp"] - parts[0]["timestamp"]
    return merged
