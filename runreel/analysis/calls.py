"""A tool call or a model call, from its events."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import cast

import msgspec

from runreel.analysis.outcomes import is_start, status_of
from runreel.messages.pricing import Cost, OwnPrices, cost_of_usage, inner_costs
from runreel.messages.usage import FIGURES, Usage, with_models_masked
from runreel.messages.usage_merging import updated
from runreel.messages.usage_sources import provider_of, usage_of
from runreel.schema.event_types import CALL_TYPES, EventType, RowKind
from runreel.schema.events import MAX_NAME_LENGTH, EventData, position
from runreel.schema.hashes import short_hash
from runreel.schema.statuses import CALL_STATUSES, OPEN
from runreel.schema.tool_kinds import ToolKind, kind_of
from runreel.schema.values import Record, as_count, as_text, encode, first_of, parse

RUNNING, WAITING, SUCCESS, ERROR, FALLBACK = CALL_STATUSES
# The kind of a model call. A tool call's is its `ToolKind`.
MODEL = RowKind.MODEL
# In the `usage_details` of a call inside which another model was consulted.
INNER_MODEL = '"model":'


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
    # Of a tool call that only groups others, and so is no step.
    heading: bool = False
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
    # The rest of its `Usage`, as JSON; "" if there is none.
    usage_details: str = ""
    provider: str = ""
    cost: float | None = None
    cost_partial: bool = False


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
    if call.kind != MODEL and "heading" in event:
        call.heading = event["heading"] is True
    if call.kind != MODEL and (given := first_of(event, "arguments", "url", "message")) is not None:
        call.input_digest = short_hash(given)

    if status not in OPEN and event["timestamp"] >= (call.ended or 0):
        call.status, call.ended, call.end_seq = status, event["timestamp"], event["seq"]
        call.reported_ms = as_count(event.get("durationMs"))
        if call.kind != MODEL:
            call.output_digest = short_hash(status, first_of(event, "result", "errorMsg", "content", "detail"))
    if call.kind == MODEL:
        call.provider = provider_of(event) or call.provider
        if (status != RUNNING or call.ended is None) and (usage := usage_of(event)) and not _lags(call, event, usage):
            _set_usage(call, updated(usage_in(call), usage))
    began = None if event.get("timeEstimated") is True else _work_began(call)
    measured = None if call.ended is None or began is None else call.ended - began
    call.duration_ms = measured if call.reported_ms is None else call.reported_ms
    return status


def _lags(call: Call, event: EventData, usage: Usage) -> bool:
    """A provisional call's usage is a running total, of which an earlier one can arrive later."""
    return event.get("provisional") is True and usage.get("inputTokens", 0) < (call.input_tokens or 0)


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
    if sum(bool(event.get("usage")) for event in parts) > 1 and parts[0]["type"] == EventType.LLM_CALL:
        merged["usage"] = reduce(updated, map(usage_of, sorted(parts, key=lambda event: status_of(event) not in OPEN)))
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


def usage_in(call: Call) -> Usage:
    counts = (call.input_tokens, call.output_tokens, call.cache_read_tokens, call.cache_write_tokens)
    usage = {figure: count for figure, count in zip(FIGURES, counts, strict=True) if count is not None}
    return cast(Usage, usage | parse(call.usage_details) if call.usage_details else usage)


def _set_usage(call: Call, usage: Usage) -> None:
    call.input_tokens, call.output_tokens = usage.get("inputTokens"), usage.get("outputTokens")
    call.cache_read_tokens, call.cache_write_tokens = usage.get("cacheReadTokens"), usage.get("cacheWriteTokens")
    details = {name: figure for name, figure in usage.items() if name not in FIGURES}
    call.usage_details = encode(details).decode() if details else ""


def masked_details(details: str, mask: Callable[[str], str]) -> str:
    """Of a call's `usage_details`."""
    return encode(with_models_masked(parse(details), mask)).decode() if INNER_MODEL in details else details


def tokens_of(call: Call) -> tuple[int | None, int | None]:
    """In and out, with those of the calls inside it."""
    sent, received = call.input_tokens, call.output_tokens
    for inner in usage_in(call).get("innerCalls", ()) if call.usage_details else ():
        sent, received = (sent or 0) + inner.get("inputTokens", 0), (received or 0) + inner.get("outputTokens", 0)
    return sent, received


def cost_of(call: Call, own: OwnPrices) -> Cost:
    usage = usage_in(call)
    # A call that is under way has yet to report, and a request that was refused is not charged.
    if call.status in (*OPEN, ERROR) and not any(usage.values()):
        return Cost(None)
    return cost_of_usage(usage, call.name, call.provider, call.started, own)


def inner_calls_of(call: Call, own: OwnPrices) -> list[tuple[Usage, Cost]]:
    """Each with its `model`."""
    usage = usage_in(call)
    costs = inner_costs(usage, call.name, call.provider, call.started, own)
    named: list[Usage] = [{"model": call.name, **inner} for inner in usage.get("innerCalls", ())]
    return list(zip(named, costs, strict=True))


def set_cost(call: Call, own: OwnPrices) -> None:
    cost = cost_of(call, own)
    call.cost, call.cost_partial = cost.dollars, bool(cost.lacks)
