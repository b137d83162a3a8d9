"""The children of a call that started subagents."""

from dataclasses import dataclass

from events_app.rendering.moments import Moment
from events_app.rendering.surroundings import Surroundings
from runreel.analysis.text import chat_text
from runreel.schema.event_types import EventType, RowKind
from runreel.schema.values import as_text

_MOST_EVENTS_READ = 5000
_MOST_TEXT = 4000


@dataclass
class Child:
    first_seq: int
    started: int
    ended: int = 0
    task: str = ""
    answer: str = ""
    steps: int = 0
    cost: float | None = None
    cost_partial: bool = False

    @property
    def duration_ms(self) -> int:
        return self.ended - self.started


def children_of(around: Surroundings, moment: Moment) -> list[Child]:
    entries = around.replay.each(around.in_lane(moment.place.row, moment.position, _MOST_EVENTS_READ))
    children: dict[str, Child] = {}
    counted = set()
    for event, place in entries:
        child = children.setdefault(as_text(event.get("agentId")), Child(event["seq"], event["timestamp"]))
        child.ended = event["timestamp"]
        if place.kind == RowKind.USER:
            child.task = child.task or chat_text(event)[:_MOST_TEXT]
        elif place.kind == RowKind.ASSISTANT:
            child.answer = chat_text(event)[:_MOST_TEXT]
        elif place.row not in counted:
            counted.add(place.row)
            child.steps += around.steps_under.get(place.row, event["type"] == EventType.TOOL_USED)
            call = around.model_calls.get(place.row) if event["type"] == EventType.LLM_CALL else None
            child.cost_partial |= bool(call and call.cost_partial)
            if call and call.cost is not None:
                child.cost = (child.cost or 0) + call.cost
    return list(children.values())
