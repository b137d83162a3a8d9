"""A row of the timeline as it stood at one event."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from events_app.reading.replay import Replay
from events_app.storage.log import up_to_position
from runreel.analysis.calls import MODEL, SUCCESS, merge, status_of
from runreel.analysis.pairing import CHUNK, PlacedEvent, Placement
from runreel.analysis.text import current_revisions
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.event_types import CALL_TYPES, EventType
from runreel.schema.events import EventData, EventFields, Position, position
from runreel.schema.tool_kinds import TOOL_KINDS, ToolKind
from runreel.schema.values import as_dict, as_str

_BUILT_UP = (EventType.TOOL_USED, EventType.LLM_CALL, EventType.CHAT_DELTA, EventType.CANVAS_IMAGE)


@dataclass
class Moment:
    place: Placement
    # The row's events so far, in replay order. Terminal output is left out, unless the row has nothing else.
    events: list[EventData]

    @property
    def seq(self) -> int:
        return self.events[-1]["seq"]

    @property
    def position(self) -> Position:
        return position(self.events[-1])

    @property
    def started(self) -> int:
        return self.events[0]["timestamp"]

    @property
    def is_shell(self) -> bool:
        return self.place.phase == CHUNK

    @cached_property
    def event(self) -> EventData:
        """The row's events as one."""
        last = self.events[-1]
        if self.is_shell:
            shell = {"hidden": last.get("hidden"), "shellId": last.get("shellId")}
            return cast(EventData, {"tool": ToolKind.TERMINAL, "status": SUCCESS, **shell})
        if last["type"] in CALL_TYPES:
            return merge(self.events)
        if last["type"] == EventType.CHAT_DELTA:
            return {**last, **_joined_deltas(self.events)}
        return cast(EventData, {name: value for event in self.events for name, value in event.items()})

    @cached_property
    def call(self) -> ToolDetails:
        return ToolDetails(self.event)

    @property
    def is_cut(self) -> bool:
        return any("longValues" in event or event.get("cut") for event in self.events)

    @property
    def status(self) -> str:
        is_call = self.place.kind in TOOL_KINDS or self.place.kind == MODEL
        return status_of(self.event) if is_call else ""


def _joined_deltas(events: list[EventData]) -> EventFields:
    content = thought = ""
    for event in current_revisions(event for event in events if event["type"] == EventType.CHAT_DELTA):
        delta = as_dict(event.get("delta"))
        if event.get("rollback") is True:
            content = thought = ""
        content += as_str(delta.get("content"))
        thought += as_str(delta.get("thought"))
    return {"content": content, "thought": thought, "streaming": not events[-1].get("finished"), "hidden": False}


def latest_moments(replay: Replay, kind: str, until: Position, events: int) -> list[Moment]:
    """The rows of a kind as they last stood, as far as that kind's latest few events tell."""
    earlier = replay.events().filter(up_to_position(until), kind=kind).exclude(phase=CHUNK)
    by_row: dict[int, Moment] = {}
    for event, place in reversed(replay.read(earlier.order_by("-timestamp", "-seq")[:events])):
        by_row.setdefault(place.row, Moment(place, [])).events.append(event)
    return sorted(by_row.values(), key=lambda moment: moment.position)


def moments(replay: Replay, seqs: Sequence[int], whole: bool = False, inputs: bool = False) -> list[Moment]:
    """The row of each of these events, as of that event."""
    anchors = replay.read(replay.events().filter(seq__in=seqs), whole, inputs)
    rows = {place.row for event, place in anchors if event["type"] in _BUILT_UP}
    others = replay.events().filter(row__in=rows).exclude(phase=CHUNK).exclude(seq__in=seqs)
    by_row: dict[int, list[PlacedEvent]] = defaultdict(list)
    for entry in sorted(anchors + replay.read(others, whole, inputs), key=lambda entry: position(entry.event)):
        if entry.place.phase != CHUNK:
            by_row[entry.place.row].append(entry)
    found = []
    for anchor, place in anchors:
        earlier = [event for event, _ in by_row[place.row] if position(event) < position(anchor)]
        found.append(Moment(place, [*earlier, anchor] if anchor["type"] in _BUILT_UP else [anchor]))
    return sorted(found, key=lambda moment: moment.position)
