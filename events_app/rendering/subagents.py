"""The children of a call that started subagents."""

from dataclasses import dataclass

from events_app.reading.replay import Replay
from events_app.rendering.moments import Moment
from events_app.storage.log import REPLAY_ORDER, up_to_position
from runreel.analysis.pairing import CHUNK
from runreel.analysis.text import chat_text
from runreel.schema.event_types import EventType, RowKind
from runreel.schema.values import as_text

_MOST_EVENTS_READ = 5000


@dataclass
class Child:
    first_seq: int
    started: int
    ended: int = 0
    task: str = ""
    answer: str = ""
    steps: int = 0
    cost: float | None = None

    @property
    def duration_ms(self) -> int:
        return self.ended - self.started


def children_of(replay: Replay, moment: Moment) -> list[Child]:
    lane = replay.events().filter(up_to_position(moment.position), lane=moment.place.row).exclude(phase=CHUNK)
    entries = replay.read(lane.order_by(*REPLAY_ORDER)[:_MOST_EVENTS_READ])
    has_model_calls = any(event["type"] == EventType.LLM_CALL for event, _ in entries)
    costs = {call.row: call.cost for call in replay.model_calls()} if has_model_calls else {}
    children: dict[str, Child] = {}
    counted = set()
    for event, place in entries:
        child = children.setdefault(as_text(event.get("agentId")), Child(event["seq"], event["timestamp"]))
        child.ended = event["timestamp"]
        if place.kind == RowKind.USER:
            child.task = child.task or chat_text(event)
        elif place.kind == RowKind.ASSISTANT:
            child.answer = chat_text(event)
        elif place.row not in counted:
            counted.add(place.row)
            child.steps += event["type"] == EventType.TOOL_USED
            if (cost := costs.get(place.row)) is not None:
                child.cost = (child.cost or 0) + cost
    return list(children.values())
