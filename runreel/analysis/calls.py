"""A tool call or a model call, from its events."""

from collections.abc import Iterable
from typing import cast

import msgspec

from runreel.analysis.outcomes import is_start, status_of
from runreel.messages.pricing import list_price
from runreel.messages.usage import read_usage
from runreel.schema.event_types import CALL_TYPES, EventType, RowKind
from runreel.schema.events import MAX_NAME_LENGTH, EventData, position
from runreel.schema.hashes import short_hash
from runreel.schema.statuses import CALL_STATUSES, OPEN
from runreel.schema.tool_kinds import ToolKind, kind_of
from runreel.schema.values import Record, as_count, as_text, first_of

RUNNING, WAITING, SUCCESS, ERROR, FALLBACK = CALL_STATUSES
# The kind of a model call. A tool call's is its `ToolKind`.
MODEL = RowKind.MODEL


class Call(msgspec.Struct):
    """One tool call or model call. It holds figures and digests; the words stay in its events."""

    row: int
    # Of its `actionId` or `callId`; 0 if it has none.
    id_hash: int
    kind: str
    seq: int
    started: int
    name: str = ""
    status: str = RUNNING
    has_start: bool = False
    lane: int = 0
    end_seq: int | None = None
    ended: int | None = None
    # When it last began to wait for a person, and when it last went on after that.
    paused: int | None = None
    resumed: int | None = None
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


def name_in(event: EventData) -> str:
    name = event.get("model") if event["type"] == EventType.LLM_CALL else event.get("toolName") or event.get("tool")
    return as_text(name)[:MAX_NAME_LENGTH]


def update_call(call: Call, event: EventData) -> str:
    """Returns the status that the event itself gives."""
    status = status_of(event)
    if status == WAITING:
        _pause(call, event["timestamp"])
    elif status == RUNNING and call.paused is not None and (call.resumed or -1) < call.paused <= event["timestamp"]:
        call.resumed, call.status = event["timestamp"], RUNNING if call.ended is None else call.status
    if position(event) < (call.started, call.seq):
        call.started, call.seq = position(event)
    call.has_start = call.has_start or is_start(event)
    if (call.name in ("", call.kind) or call.kind == MODEL) and (name := name_in(event)):
        call.name = name
    if call.kind == ToolKind.OTHER:
        call.kind = str(kind_of(event.get("tool")))
    if call.kind != MODEL and (given := first_of(event, "arguments", "url", "message")) is not None:
        call.input_digest = short_hash(given)

    if status not in OPEN and event["timestamp"] >= (call.ended or 0):
        call.status, call.ended, call.end_seq = status, event["timestamp"], event["seq"]
        call.reported_ms = as_count(event.get("durationMs"))
        if call.kind != MODEL:
            call.output_digest = short_hash(status, first_of(event, "result", "errorMsg", "content", "detail"))
    if call.kind == MODEL and (status != RUNNING or call.ended is None) and (usage := read_usage(event.get("usage"))):
        call.input_tokens = usage.get("inputTokens", call.input_tokens)
        call.output_tokens = usage.get("outputTokens", call.output_tokens)
        call.cache_read_tokens = usage.get("cacheReadTokens", call.cache_read_tokens)
        call.cache_write_tokens = usage.get("cacheWriteTokens", call.cache_write_tokens)
    began = None if event.get("timeEstimated") is True else _work_began(call)
    measured = None if call.ended is None or began is None else call.ended - began
    call.duration_ms = measured if call.reported_ms is None else call.reported_ms
    return status


def _pause(call: Call, time: int) -> None:
    if call.has_start and time < call.started:
        # The start that arrived first was the one after this pause.
        call.resumed, call.has_start = call.resumed or call.started, False
    call.paused = max(call.paused or 0, time)
    if time >= max(call.ended or 0, call.resumed or 0):
        call.status, call.resumed = WAITING, None
        call.ended = call.end_seq = call.reported_ms = None


def _work_began(call: Call) -> int | None:
    """A person's time is not the tool's, so a call that paused is timed from when it went on, or not at all."""
    if call.paused is None:
        return call.started if call.has_start else None
    return call.resumed if call.paused <= (call.resumed or -1) <= (call.ended or 0) else None


def merge(events: Iterable[EventData]) -> EventData:
    """One call's events, in replay order, as a single event: later fields win, and an outcome outranks a start."""
    merged: Record = {}
    parts = [event for event in events if event["type"] in CALL_TYPES]
    statuses = [status_of(event) for event in parts]
    for event, _ in sorted(zip(parts, statuses, strict=True), key=lambda part: part[1] not in OPEN):
        merged.update({field: value for field, value in event.items() if value is not None})
    if WAITING in statuses:
        call = Call(0, 0, ToolKind.OTHER, parts[0]["seq"], parts[0]["timestamp"])
        for event in parts:
            update_call(call, event)
        merged.update(status=call.status, durationMs=call.duration_ms)
    elif parts:
        merged["status"] = next((status for status in reversed(statuses) if status != RUNNING), RUNNING)
        is_timed = len(parts) > 1 and merged.get("timeEstimated") is not True
        if merged["status"] != RUNNING and is_timed and as_count(merged.get("durationMs")) is None:
            merged["durationMs"] = parts[-1]["timestamp"] - parts[0]["timestamp"]
    return cast(EventData, merged)


def cost_of(call: Call) -> float | None:
    """US dollars; None if the model or the token counts are unknown."""
    if not call.name or (call.input_tokens is None and call.output_tokens is None):
        return None
    counts = (call.input_tokens, call.output_tokens, call.cache_read_tokens, call.cache_write_tokens)
    return list_price(call.name, call.started, *(count or 0 for count in counts))
