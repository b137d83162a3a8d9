"""One step, message or other event, with its text a stretch at a time."""

import json
from collections.abc import Callable, Iterable
from functools import partial

from django.http import Http404

from events_app.reading.replay import Replay
from events_app.reading.rows import outlines, output_of, read_rows
from events_app.reading.steps import why_failed
from runreel.analysis.calls import merge
from runreel.analysis.excerpts import excerpt_of
from runreel.analysis.rows import Row
from runreel.analysis.step_text import argument_lines, message_text, outcome_lines, screen_lines
from runreel.analysis.tool_details import ToolDetails
from runreel.errors import InvalidInput
from runreel.schema.event_types import RowKind
from runreel.schema.tool_kinds import TOOL_KINDS
from runreel.schema.values import Record

ARGUMENTS, OUTPUT, TEXT, EVENT = PARTS = ("arguments", "output", "text", "event")
_SAID = (RowKind.USER, RowKind.ASSISTANT, RowKind.SYSTEM, RowKind.THINKING, RowKind.MODEL)


def describe_step_at(replay: Replay, seq: int, query: Record) -> Record:
    """Of the row that holds this event. `query` is a validated `StepQuery`."""
    row = _row_at(replay, seq)
    parts = _parts_of(replay, row, seq)
    if (asked := query.get("part")) and asked not in parts:
        raise InvalidInput(f"`part`: seq {seq} has no {asked}, but has: {', '.join(parts)}.")
    shown = [asked] if asked else [name for name in parts if name != EVENT] or [EVENT]
    if query["offset"] or "find" in query:
        shown = shown[-1:]
    stretch = (query["offset"], query["limit"], query.get("find", ""))
    return {
        "seq": seq,
        "kind": row.place.kind,
        "timestamp": row.first[0],
        **_figures(replay, row),
        "parts": {name: excerpt_of(parts[name](), *stretch) for name in shown},
    }


def _row_at(replay: Replay, seq: int) -> Row:
    rows = list(replay.events().filter(seq=seq).values_list("row", flat=True))
    if not rows:
        raise Http404(f"The session has no event with seq {seq}. Its last is {replay.session.last_seq}.")
    return next(read_rows(replay, (outline.without_long_output() for outline in outlines(replay, rows)), whole=True))


def _parts_of(replay: Replay, row: Row, seq: int) -> dict[str, Callable[[], Iterable[str]]]:
    def as_json() -> list[str]:
        event, _ = next(replay.each([seq], whole=True, inputs=True))
        return [json.dumps(event, ensure_ascii=False)]

    if row.place.kind in _SAID and row.events:
        return {TEXT: lambda: screen_lines([message_text(row.events)]), EVENT: as_json}
    if row.place.kind not in TOOL_KINDS:
        return {EVENT: as_json}
    call = merge(row.events)
    output = partial(outcome_lines, call, partial(output_of, replay, row))
    return {ARGUMENTS: partial(argument_lines, call), OUTPUT: output, EVENT: as_json}


def _figures(replay: Replay, row: Row) -> Record:
    is_step = row.place.kind in TOOL_KINDS
    calls = replay.steps() if is_step else replay.model_calls() if row.place.kind == RowKind.MODEL else []
    number, call = next(((at, call) for at, call in enumerate(calls, 1) if call.row == row.place.row), (0, None))
    if call is None:
        return {}
    details = ToolDetails(merge(row.events))
    return {
        "step": number if is_step else None,
        "name": call.name,
        "status": call.status,
        "startSeq": call.seq,
        "endSeq": call.end_seq,
        "durationMs": call.duration_ms,
        "summary": details.summary if is_step else "",
        "error": why_failed(replay, call.row, details) or None,
        "undone": replay.undone.holds(call.lane, (call.started, call.seq)),
    }
