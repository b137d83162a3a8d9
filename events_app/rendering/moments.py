"""A row of the timeline as it stood at one event."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from events_app.reading.audience import Position
from events_app.reading.replay import Entry, Replay, up_to_position
from runreel.analysis.pairing import CHUNK, MODEL, Placement, current_revisions, merge, status_of
from runreel.analysis.tool_details import ToolCall
from runreel.schema import tool_kinds
from runreel.schema.events import Event, position
from runreel.schema.values import as_dict, as_str

STEP_KINDS = frozenset((*tool_kinds.KINDS, tool_kinds.OTHER))
_BUILT_UP = ("toolUsed", "llmCall", "chatDelta", "canvasImage")


@dataclass
class Moment:
    place: Placement
    # The row's events so far, in replay order. Terminal output is left out, unless the row has nothing else.
    events: list[Event]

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
    def event(self) -> Event:
        """The row's events as one."""
        last = self.events[-1]
        if self.is_shell:
            return {
                "tool": "terminal",
                "status": "success",
                "hidden": last.get("hidden"),
                "shellId": last.get("shellId"),
            }
        if last["type"] in ("toolUsed", "llmCall"):
            return merge(self.events)
        if last["type"] == "chatDelta":
            return last | _joined_deltas(self.events)
        return {name: value for event in self.events for name, value in event.items()}

    @cached_property
    def call(self) -> ToolCall:
        return ToolCall(self.event)

    @property
    def is_cut(self) -> bool:
        return any("longValues" in event or event.get("cut") for event in self.events)

    @property
    def status(self) -> str:
        is_call = self.place.kind in STEP_KINDS or self.place.kind == MODEL
        return status_of(self.event) if is_call else ""


def _joined_deltas(events: list[Event]) -> Event:
    content = thought = ""
    for event in current_revisions(event for event in events if event["type"] == "chatDelta"):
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
    by_row: dict[int, list[Entry]] = defaultdict(list)
    for entry in sorted(anchors + replay.read(others, whole, inputs), key=lambda entry: position(entry.event)):
        if entry.place.phase != CHUNK:
            by_row[entry.place.row].append(entry)
    found = []
    for anchor, place in anchors:
        earlier = [event for event, _ in by_row[place.row] if position(event) < position(anchor)]
        found.append(Moment(place, [*earlier, anchor] if anchor["type"] in _BUILT_UP else [anchor]))
    return sorted(found, key=lambda moment: moment.position)
