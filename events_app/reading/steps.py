"""Steps with their arguments and results."""

from collections.abc import Iterable, Iterator, Sequence

from events_app.reading.replay import Replay
from events_app.reading.rows import WITHOUT_OUTPUT, outlines, read_rows
from runreel.analysis.calls import Call, merge
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.events import EventData
from runreel.schema.values import Record

_PASSED_ON = ("actionId", "agentId", "parentActionId", "arguments", "result", "errorMsg", "traceback", "hidden")


def merged_calls(replay: Replay, rows: Iterable[int]) -> Iterator[EventData]:
    """The events of each of these calls, as one."""
    return (merge(row.events) for row in read_rows(replay, outlines(replay, rows, WITHOUT_OUTPUT)))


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
