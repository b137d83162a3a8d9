"""A row of the timeline as it stood at one event."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple, cast

from events_app.reading.deltas import StreamedMessage
from events_app.reading.replay import Replay
from events_app.reading.rows import WITHOUT_OUTPUT, Outline, events_by_row, outlines
from events_app.storage.log import REPLAY_ORDER
from events_app.storage.long_rows import long_among
from runreel.analysis.calls import MODEL, SUCCESS, merge
from runreel.analysis.pairing import CHUNK, Placement
from runreel.analysis.rows import Row
from runreel.analysis.text import standing_deltas
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.event_types import CALL_TYPES, EventType
from runreel.schema.events import EventData, EventFields, Position, position
from runreel.schema.tool_kinds import TOOL_KINDS, ToolKind
from runreel.schema.values import as_dict, as_str

_BUILT_UP = (EventType.TOOL_USED, EventType.LLM_CALL, EventType.CHAT_DELTA, EventType.CANVAS_IMAGE)
_SEQS_A_QUERY = 2000


@dataclass
class Moment:
    place: Placement
    # The row's events so far, in replay order. Terminal output is left out, unless the row has nothing else.
    events: list[EventData]

    @classmethod
    def of(cls, row: Row) -> "Moment":
        """As it now stands."""
        return cls(row.place, list(row.events) if row.events[-1]["type"] in _BUILT_UP else row.events[-1:])

    @property
    def seq(self) -> int:
        return self.events[-1]["seq"]

    @property
    def position(self) -> Position:
        return position(self.events[-1])

    @property
    def started(self) -> int:
        return self.events[0]["timestamp"]

    def is_undone(self, replay: Replay) -> bool:
        return replay.undone.holds(self.place.lane, position(self.events[0]))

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
        return as_str(self.event.get("status")) if is_call else ""


def _joined_deltas(events: list[EventData]) -> EventFields:
    said = [as_dict(event.get("delta")) for event in standing_deltas(events)]
    content, thought = ("".join([as_str(delta.get(name)) for delta in said]) for name in ("content", "thought"))
    return {"content": content, "thought": thought, "streaming": not events[-1].get("finished"), "hidden": False}


class _Anchor(NamedTuple):
    """An event as of which its row is wanted."""

    position: Position
    type: str


def moments(replay: Replay, seqs: Iterable[int], whole: bool = False, most_text: int = 0) -> Iterator[Moment]:
    """The row of each of these events, as of that event, one row after another.

    With `most_text`, a long streamed message may lack the deltas beyond that many characters.
    """
    anchors = _anchors(replay, seqs)
    if most_text:
        streaming = [row for row, some in anchors.items() if any(a.type == EventType.CHAT_DELTA for a in some)]
        for row in long_among(replay.session, streaming):
            if not (message := StreamedMessage(replay, row)).has_revisions:
                yield from _abridged(replay, message, anchors.pop(row), most_text)
    for outline, events in events_by_row(replay, _needed(replay, anchors), whole):
        wanted, so_far = {anchor.position for anchor in anchors[outline.row]}, None
        for event, place in events:
            so_far = so_far or Row(place, position(event))
            so_far.add(event, place, position(event))
            if position(event) in wanted:
                yield Moment(place, list(so_far.events) if event["type"] in _BUILT_UP else [event])


def seqs_of_moment(replay: Replay, seq: int) -> list[int]:
    return [each for outline in _needed(replay, _anchors(replay, [seq])) for each in outline.seqs]


def _anchors(replay: Replay, seqs: Iterable[int]) -> dict[int, list[_Anchor]]:
    """By row, each row's in replay order."""
    found: list[tuple[int, int, str, int]] = []
    remaining = iter(dict.fromkeys(seqs))
    while some := list(islice(remaining, _SEQS_A_QUERY)):
        found += replay.events().filter(seq__in=some).values_list(*REPLAY_ORDER, "type", "row")
    by_row = defaultdict(list)
    for timestamp, seq, event_type, row in sorted(found):
        by_row[row].append(_Anchor((timestamp, seq), event_type))
    return by_row


def _needed(replay: Replay, anchors: dict[int, list[_Anchor]]) -> Iterator[Outline]:
    """Each row's events up to the last anchor that builds on them, and then its other anchors."""
    ends = {row: anchor.position[1] for row, some in anchors.items() for anchor in some if anchor.type in _BUILT_UP}
    built_up = outlines(replay, ends, WITHOUT_OUTPUT)
    for row, some in anchors.items():
        seqs = next(built_up).seqs if row in ends else []
        earlier = seqs[: seqs.index(ends[row])] if ends.get(row) in seqs else []
        yield Outline(row, seqs=list(dict.fromkeys([*earlier, *(anchor.position[1] for anchor in some)])))


def _abridged(replay: Replay, message: StreamedMessage, anchors: list[_Anchor], most_text: int) -> Iterator[Moment]:
    ends = [anchor.position for anchor in anchors]
    lasts = replay.each(seq for _, seq in ends)
    for earlier, (event, place) in zip(message.beginnings(ends, most_text), lasts, strict=True):
        yield Moment(place, [*earlier, event] if event["type"] in _BUILT_UP else [event])
