"""Steps with their arguments and results."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from events_app.reading.replay import Replay
from events_app.storage.log import REPLAY_ORDER
from runreel.analysis.calls import Call, merge
from runreel.analysis.pairing import CHUNK
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.events import EventData
from runreel.schema.values import Record

_PASSED_ON = ("actionId", "agentId", "parentActionId", "arguments", "result", "errorMsg", "hidden")


def merged_calls(replay: Replay, rows: Collection[int], whole: bool = False) -> dict[int, EventData]:
    """Each call's events as one, by row."""
    events = replay.events().filter(row__in=rows).exclude(phase=CHUNK).order_by(*REPLAY_ORDER)
    by_row: dict[int, list[EventData]] = defaultdict(list)
    for event, place in replay.read(events, whole):
        by_row[place.row].append(event)
    return {row: merge(by_row[row]) for row in rows}


def describe_steps(replay: Replay, numbered: Sequence[tuple[int, Call]]) -> list[Record]:
    merged = merged_calls(replay, [call.row for _, call in numbered])
    return [_describe(number, call, merged[call.row]) for number, call in numbered]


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
        "summary": ToolDetails(event).summary,
        **{name: event.get(name) for name in _PASSED_ON},
    }
