"""Pairs events into calls, and gives every event its row on the timeline.

Events are taken in order of arrival, so the result can be kept up batch by batch or rebuilt from the log.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from runreel.analysis.calls import ERROR, FALLBACK, MODEL, WAITING, Call, name_in, update_call
from runreel.analysis.outcomes import is_start, run_status_of, status_of
from runreel.schema.event_types import CALL_TYPES, EventType, RowKind, traits_of
from runreel.schema.events import EventData
from runreel.schema.hashes import call_id_hash, event_id_hash, short_hash, tool_call_id_hash
from runreel.schema.statuses import OPEN
from runreel.schema.tool_kinds import ToolKind, kind_of
from runreel.schema.values import as_text, first_of
from runreel.schema.warnings import is_warning

CHUNK = "chunk"
# Some models give every call one id. An event can join only this many of its latest calls, and as many open ones.
CALLS_AN_ID = 64
_OF_CALLS = (*CALL_TYPES, EventType.TERMINAL_UPDATE)


class Placement(NamedTuple):
    row: int
    # The row of the call that started this event's subagent; 0 for the main agent.
    lane: int
    # A `ToolKind` or a `RowKind`, as a plain string, which a database driver takes faster.
    kind: str
    phase: str
    folded: bool


class PlacedEvent(NamedTuple):
    event: EventData
    place: Placement


class Pairing:
    def __init__(self, known: Iterable[Call] = (), uses: Mapping[int, int] | None = None) -> None:
        """`known` must hold the calls that the coming events can join: by id, by revision, open or startless.

        `uses` says how many calls an id has, where those are not all among them.
        """
        self.calls: dict[int, Call] = {}
        self._by_id: dict[int, list[Call]] = defaultdict(list)
        self._uses: Counter[int] = Counter()
        self._open: dict[int, Call] = {}
        # Open calls that are no longer among the latest of their id.
        self._left_open: dict[int, list[Call]] = {}
        self._startless: dict[int, Call] = {}
        for call in sorted(known, key=lambda call: call.seq):
            self._remember(call)
            self._file(call)
        self._uses |= Counter(uses)

    def place(self, event: EventData, revised_row: int | None = None) -> Placement:
        """Take in an event that has its `id` and `seq`. `revised_row` is the row of the event that it revises."""
        lane = self._lane_of(event) if "parentActionId" in event or "agentId" in event else 0
        folded = event.get("folded") is True
        event_type = event["type"]
        if event_type in _OF_CALLS and self._is_copy(event, revised_row):
            return _place_copy(event, lane, folded)
        if event_type in CALL_TYPES:
            call = self._call_for(event, revised_row)
            status = update_call(call, event)
            call.lane = call.lane or lane
            self._file(call)
            if event_type == EventType.LLM_CALL:
                folded = folded or (call.status != ERROR and not first_of(event, "output", "messages"))
            return Placement(call.row, call.lane, call.kind, status, folded)
        if event_type == EventType.TERMINAL_UPDATE:
            return self._place_output(event, lane, revised_row)
        return _place_plain(event, lane, folded)

    def forget(self, call: Call) -> None:
        """Drop a finished call, so that a long log can be read in flat memory."""
        del self.calls[call.row]
        self._startless.pop(call.row, None)
        if call in self._by_id.get(call.id_hash, ()):
            self._by_id[call.id_hash].remove(call)
            if not self._by_id[call.id_hash]:
                del self._by_id[call.id_hash], self._uses[call.id_hash]

    def _is_copy(self, event: EventData, revised_row: int | None) -> bool:
        """A revision cannot change that, or a call would be counted in two sessions, or in none."""
        if revised_row is None:
            return event.get("copied") is True
        return revised_row == _row_of_copy(event)

    def _remember(self, call: Call) -> None:
        self.calls[call.row] = call
        if call.id_hash:
            self._uses[call.id_hash] += 1
            (latest := self._by_id[call.id_hash]).append(call)
            if len(latest) > CALLS_AN_ID and (oldest := latest.pop(0)).status in OPEN:
                self._left_open.setdefault(call.id_hash, []).append(oldest)

    def _joinable(self, id_hash: int) -> list[Call]:
        """The latest first."""
        calls = self._by_id.get(id_hash, [])[::-1]
        if left := self._left_open.get(id_hash):
            left[-CALLS_AN_ID:] = [call for call in left[-CALLS_AN_ID:] if call.status in OPEN]
            calls += left[: -CALLS_AN_ID - 1 : -1]
        return calls

    def _file(self, call: Call) -> None:
        if call.status in OPEN:
            self._open[call.row] = call
        else:
            self._open.pop(call.row, None)
        if call.has_start or call.id_hash:
            self._startless.pop(call.row, None)
        else:
            self._startless[call.row] = call

    def _call_for(self, event: EventData, revised_row: int | None) -> Call:
        kind = kind_in(event)
        revised = self.calls.get(revised_row or 0)
        if revised and (revised.kind == MODEL) == (kind == MODEL):
            return revised
        id_hash = call_id_hash(event)
        call = self._match_by_id(event, id_hash) if id_hash else self._match_by_tool(event, kind)
        if call is None:
            row = short_hash(id_hash, self._uses[id_hash]) if id_hash else short_hash("call", event["seq"])
            while row in self.calls:
                row = short_hash(row)
            call = Call(row, id_hash, str(kind), event["seq"], event["timestamp"])
            self._remember(call)
        return call

    def _match_by_id(self, event: EventData, id_hash: int) -> Call | None:
        if not (latest_first := self._joinable(id_hash)):
            return None
        if is_start(event):
            if paused := next((call for call in latest_first if _goes_on(call, event["timestamp"])), None):
                return paused
            startless = [call for call in latest_first if not call.has_start]
            return min(startless, key=lambda call: _distance(call.started - event["timestamp"]), default=None)
        if running := [call for call in latest_first if call.status in OPEN]:
            return min(running, key=lambda call: _distance(event["timestamp"] - call.started))
        last = latest_first[0]
        is_late_progress = status_of(event) in OPEN and event["timestamp"] <= (last.ended or 0)
        return last if last.status == FALLBACK or is_late_progress else None

    def _match_by_tool(self, event: EventData, kind: str) -> Call | None:
        name = name_in(event)
        waiting: Collection[Call] = self._open.values()
        if is_start(event):
            # Only an earlier time shows that this start belongs to a result that arrived before it.
            waiting = [call for call in self._startless.values() if event["timestamp"] < call.started]
        for field, value in ways_to_match(name, kind):
            alike = (call for call in waiting if not field or getattr(call, field) == value)
            if call := next((call for call in alike if (call.kind == MODEL) == (kind == MODEL)), None):
                return call
        return None

    def _row_of(self, id_hash: int, timestamp: int) -> int:
        """The row of the call with this id at this time; for a call not seen yet, the row that it will get."""
        started = (call for call in self._joinable(id_hash) if call.started <= timestamp)
        return next((call.row for call in started), None) or short_hash(id_hash, 0)

    def _lane_of(self, event: EventData) -> int:
        if parent := tool_call_id_hash(event.get("parentActionId")):
            is_copy = event.get("copied") is True and parent not in self._by_id
            return short_hash("copy", parent) if is_copy else self._row_of(parent, event["timestamp"])
        return short_hash("agent", event["agentId"]) if event.get("agentId") else 0

    def _place_output(self, event: EventData, lane: int, revised_row: int | None) -> Placement:
        if id_hash := call_id_hash(event):
            row = self._row_of(id_hash, event["timestamp"])
        else:
            running = (call.row for call in reversed(self._open.values()) if call.kind == ToolKind.TERMINAL)
            row = revised_row or next(running, None) or short_hash("shell", event.get("shellId"))
        if call := self.calls.get(row):
            call.streamed_sum += sum(as_text(event.get("content")).encode())
        return Placement(row, lane, ToolKind.TERMINAL.value, CHUNK, False)


def ways_to_match(name: str, kind: str) -> list[tuple[str, str]]:
    """For an event that names no call: a field of the call and its value, the best first. "" takes any call."""
    if not name:
        return [("name", ""), ("", "")]
    return [("name", name), ("kind", kind) if name == kind or kind == MODEL else ("name", kind)]


def kind_in(event: EventData) -> str:
    return MODEL if event["type"] == EventType.LLM_CALL else kind_of(event.get("tool"))


def _goes_on(call: Call, time: int) -> bool:
    """Whether a start at this time carries on a call that paused, though the start may have arrived late."""
    if call.paused is None or time < call.started:
        return False
    return call.status == WAITING or time < max(call.paused, call.ended or 0)


def _distance(gap: int) -> tuple[bool, int]:
    """Ranks calls that share an id by the time from start to result, since late events arrive in any order."""
    return gap < 0, abs(gap)


def _row_of_copy(event: EventData) -> int:
    return short_hash("copy", call_id_hash(event) or event["id"])


def _place_copy(event: EventData, lane: int, folded: bool) -> Placement:
    """The session that it came from counts it, so it has no `Call` and no phase. Only an id joins its events."""
    row = _row_of_copy(event)
    if event["type"] == EventType.TERMINAL_UPDATE:
        return Placement(row, lane, ToolKind.TERMINAL.value, CHUNK, False)
    is_bare = event["type"] == EventType.LLM_CALL and not first_of(event, "output", "messages")
    return Placement(row, lane, str(kind_in(event)), "", folded or is_bare)


def _place_plain(event: EventData, lane: int, folded: bool) -> Placement:
    event_type, phase = event["type"], ""
    kind: str = traits_of(event_type).row
    row = event_id_hash(event["id"])
    if event_type == EventType.CHAT:
        kind = event["sender"] if event.get("sender") in ("user", "system") else kind
    elif event_type == EventType.CHAT_DELTA:
        row = event_id_hash(event.get("targetEventId") or event["id"])
    elif event_type == EventType.CANVAS_IMAGE and event.get("uid"):
        row = short_hash("artifact", event["uid"])
    elif event_type == EventType.STATUS_UPDATE:
        status = run_status_of(event)
        phase = ERROR if status == "error" else ""
        folded = folded or status == "running" or event.get("noRender") is True
    elif event_type == EventType.BRANCH and "after" in event:
        # Without `after`, it is a client's own event of that name.
        kind, folded = RowKind.BRANCH, False
    elif is_warning(event):
        kind = RowKind.WARNING
    return Placement(row, lane, str(kind), phase, folded)
