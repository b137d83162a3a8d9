"""Writes a session as an ATIF trajectory (Agent Trajectory Interchange Format), with its subagents embedded."""

from collections.abc import Iterable, Iterator

from events_app.export.pieces import gathered, json_pieces
from events_app.export.rows import MOST_GATHERED, FinalRow, final_rows
from events_app.reading.replay import Replay
from events_app.reading.rows import WITHOUT_OUTPUT, every_outline, outlines
from runreel.analysis.calls import ERROR, MODEL
from runreel.analysis.headings import agent_lane
from runreel.analysis.text import chat_text
from runreel.messages.content import text_of
from runreel.messages.message import arguments_object
from runreel.messages.usage_sources import usage_of
from runreel.schema.event_types import RowKind
from runreel.schema.events import EventData
from runreel.schema.statuses import OPEN
from runreel.schema.timestamps import to_iso
from runreel.schema.tool_kinds import TOOL_KINDS
from runreel.schema.values import Record, as_text, encode, first_of, present

_VERSION = "ATIF-v1.7"


def write(replay: Replay) -> Iterator[bytes]:
    return gathered(_pieces(replay))


def _rows_by_lane(replay: Replay) -> dict[int, list[int]]:
    """A lane whose call was not recorded counts as the main agent's."""
    lanes = {outline.row: outline.lane for outline in every_outline(replay, WITHOUT_OUTPUT)}
    by_lane: dict[int, list[int]] = {0: []}
    headings = replay.headings()
    for row, own_lane in lanes.items():
        lane = agent_lane(own_lane, headings)
        by_lane.setdefault(lane if lane in lanes else 0, []).append(row)
    return by_lane


def _pieces(replay: Replay) -> Iterator[bytes]:
    by_lane = _rows_by_lane(replay)
    summary = replay.summary()
    stats, metadata = summary["stats"], summary.get("metadata", {})
    agent = {
        "name": as_text(metadata.get("format")) or "unknown",
        "version": as_text(metadata.get("version")) or "unknown",
    }
    totals = present(
        total_prompt_tokens=stats["inputTokens"],
        total_completion_tokens=stats["outputTokens"],
        total_cost_usd=stats["costUsd"],
        extra={"cost_partial": True} if stats["costPartial"] else None,
    )
    head = {"schema_version": _VERSION, "session_id": summary["externalId"], "agent": agent}
    subagents = [lane for lane in by_lane if lane]
    yield from _trajectory(replay, head | {"final_metrics": totals}, by_lane[0], set(subagents))
    for lane in subagents:
        yield b',"subagent_trajectories":[' if lane == subagents[0] else b","
        yield from _trajectory(replay, head | {"trajectory_id": str(lane)}, by_lane[lane], set())
        yield b"}]" if lane == subagents[-1] else b"}"
    yield b"}\n"


def _trajectory(replay: Replay, head: Record, rows: list[int], subagents: set[int]) -> Iterator[bytes]:
    """An object, but for its closing brace."""
    yield encode(head)[:-1] + b',"steps":['
    number = 0
    for number, step in enumerate(_steps(final_rows(replay, outlines(replay, rows)), subagents), 1):
        yield b"," * (number > 1)
        yield from json_pieces({"step_id": number, **step})
    # The format requires a step.
    yield b"]" if number else encode({"step_id": 1, "source": "system", "message": "No messages were recorded."}) + b"]"


def _steps(rows: Iterable[FinalRow], subagents: set[int]) -> Iterator[Record]:
    """An agent's step is one model call with the thinking, words and tool calls that follow it."""
    step: Record = {}
    size = 0
    for row in rows:
        kind, event = row.place.kind, row.event
        if kind not in (RowKind.USER, RowKind.SYSTEM, RowKind.ASSISTANT, RowKind.THINKING, MODEL, *TOOL_KINDS):
            continue
        ends_step = kind in (RowKind.USER, RowKind.SYSTEM) or (kind == MODEL and "llm_call_count" in step)
        marks = present(is_copied_context=row.copied or None, extra={"undone": True} if row.undone else None)
        ends_step |= marks != {name: step[name] for name in ("is_copied_context", "extra") if name in step}
        if step and (ends_step or size > MOST_GATHERED or (kind not in TOOL_KINDS and "tool_calls" in step)):
            yield step
            step, size = {}, 0
        if kind in (RowKind.USER, RowKind.SYSTEM):
            yield {"timestamp": to_iso(row.started), "source": kind, "message": chat_text(event), **marks}
            continue
        step = step or {"timestamp": to_iso(row.started), "source": "agent", "message": "", **marks}
        size += row.size
        if kind == MODEL:
            _add_model_call(step, event)
            if row.copied:
                step.pop("metrics", None)
        elif event.get("heading") is True:
            # The format has no call that groups others, and a reader would count this one beside them.
            heading = present(name=row.call.name, arguments=event.get("arguments"), result=row.result or None)
            step.setdefault("extra", {}).setdefault("headings", []).append(heading)
        elif kind in TOOL_KINDS:
            _add_tool_call(step, row, has_subagent=row.place.row in subagents)
        else:
            _append(step, "message" if kind == RowKind.ASSISTANT else "reasoning_content", chat_text(event))
    if step:
        yield step


def _append(step: Record, field: str, text: str) -> None:
    if text not in step.get(field, ""):
        step[field] = "\n\n".join(filter(None, (step.get(field), text)))


def _add_model_call(step: Record, event: EventData) -> None:
    usage = usage_of(event)
    metrics = present(
        prompt_tokens=usage.get("inputTokens"),
        completion_tokens=usage.get("outputTokens"),
        cached_tokens=usage.get("cacheReadTokens"),
        cost_usd=usage.get("costUsd", usage.get("estimatedCostUsd")),
    )
    step.update(present(llm_call_count=1, model_name=as_text(event.get("model")) or None, metrics=metrics or None))
    _append(step, "message", text_of(event.get("output")))


def _add_tool_call(step: Record, row: FinalRow, has_subagent: bool) -> None:
    calls, event = step.setdefault("tool_calls", []), row.event
    call_id = as_text(event.get("actionId"))
    if not call_id or any(call["tool_call_id"] == call_id for call in calls):
        call_id = f"call-{row.seq}"
    arguments = arguments_object(event.get("arguments"))
    calls.append({"tool_call_id": call_id, "function_name": row.call.name, "arguments": arguments})
    if row.status in OPEN and not has_subagent:
        return
    result: Record = {
        "source_call_id": call_id,
        "content": row.result or as_text(first_of(event, "errorMsg", "feedback", "detail")),
    }
    if row.status == ERROR:
        result["extra"] = {"tool_result_is_error": True}
    if has_subagent:
        result["subagent_trajectory_ref"] = [{"trajectory_id": str(row.place.row)}]
    step.setdefault("observation", {"results": []})["results"].append(result)
