"""Steps with their arguments and results."""

from collections.abc import Iterable, Iterator, Sequence

from events_app.reading.replay import Replay
from events_app.reading.rows import WITHOUT_OUTPUT, outlines, read_rows
from runreel.analysis.calls import ERROR, Call, merge
from runreel.analysis.error_lines import error_line, is_said
from runreel.analysis.pairing import CHUNK
from runreel.analysis.text import streamed_output
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.ansi import on_screen
from runreel.schema.events import EventData, position
from runreel.schema.values import Record, as_text

_LAST_CHUNKS = 200
_STREAMED_ENDING = 20_000
_PASSED_ON = ("actionId", "agentId", "parentActionId", "arguments", "result", "errorMsg", "traceback", "hidden")


def merged_calls(replay: Replay, rows: Iterable[int], whole: bool = False) -> Iterator[EventData]:
    """The events of each of these calls, as one."""
    return (merge(row.events) for row in read_rows(replay, outlines(replay, rows, WITHOUT_OUTPUT), whole))


def streamed_ending(replay: Replay, row: int) -> str:
    """The last of what a row streamed, as a terminal leaves it."""
    seqs = replay.events().filter(row=row, phase=CHUNK).order_by("-pk").values_list("seq", flat=True)[:_LAST_CHUNKS]
    chunks, length = [], 0
    for event, _ in replay.each(list(seqs), whole=True):
        chunks.append(event)
        if (length := length + len(as_text(event.get("content")))) > _STREAMED_ENDING:
            break
    return on_screen(streamed_output(sorted(chunks, key=position))[-_STREAMED_ENDING:])


def why_failed(replay: Replay, row: int, call: ToolDetails) -> str:
    """The reason is often at the very end of an output that is stored cut short, or that was only streamed."""
    if call.event.get("status") != ERROR or call.event.get("hidden"):
        return ""
    if call.is_cut:
        call = ToolDetails(next(merged_calls(replay, [row], whole=True)))
    return error_line(call, "" if is_said(call) else streamed_ending(replay, row))


def describe_steps(replay: Replay, numbered: Sequence[tuple[int, Call]]) -> Iterator[Record]:
    merged = merged_calls(replay, (call.row for _, call in numbered))
    for (number, call), event in zip(numbered, merged, strict=True):
        yield _describe(number, call, event) | {"undone": replay.undone.holds(call.lane, (call.started, call.seq))}


def _describe(number: int, call: Call, event: EventData) -> Record:
    return {
        "number": number,
        "seq": call.seq,
        "endSeq": call.end_seq,
        "tool": event.get("tool"),
        "toolName": call.name,
        "status": call.status,
        "startedAt": call.started,
        "endedAt": call.ended,
        "durationMs": call.duration_ms,
        "providerRan": event.get("providerRan") is True,
        "summary": ToolDetails(event).summary,
        **{name: event.get(name) for name in _PASSED_ON},
    }
