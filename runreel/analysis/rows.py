"""Gathers the events of one step or one message, in memory that does not grow with their number."""

from collections import OrderedDict
from copy import copy

from runreel.analysis.outcomes import status_of
from runreel.analysis.pairing import CHUNK, Placement
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, Position, pieces_of, plain
from runreel.schema.statuses import OPEN
from runreel.schema.values import as_text

# In characters. More than a model takes in.
MOST_OUTPUT = 4 * 2**20
NEVER: Position = (2**63, 0)
_GAP = "\n[…]\n"
_EVENTS_ALWAYS_KEPT = 16
_EVENTS_LOOKED_BACK = 4


class Row:
    def __init__(self, place: Placement, first: Position) -> None:
        self.place = place
        self.first = first
        # Where its result came.
        self.ended: Position | None = None
        # Without terminal output. A long row loses those updates whose every field a later one has replaced.
        self.events: list[EventData] = []
        self.is_output_cut = False
        self._chunks: OrderedDict[str, str] = OrderedDict()
        self._length = self._said = 0
        self._has_gap = False

    @property
    def output(self) -> str:
        """What it streamed to a terminal, or the end of that if `is_output_cut`."""
        return "".join(self._chunks.values())

    def add(self, event: EventData, place: Placement, at: Position) -> None:
        """Take in its next event in replay order."""
        if place.phase == CHUNK:
            self._add_chunk(as_text(event["id"]), as_text(event.get("content")))
            return
        self.place = place if place.lane == self.place.lane else place._replace(lane=place.lane or self.place.lane)
        if place.phase not in OPEN:
            self.ended = self.ended or at
        if event["type"] == EventType.CHAT_DELTA:
            self._make_room_for(event)
        elif len(self.events) > _EVENTS_ALWAYS_KEPT:
            latest = self.events[-_EVENTS_LOOKED_BACK:]
            self.events[-_EVENTS_LOOKED_BACK:] = [earlier for earlier in latest if not _replaces(event, earlier)]
        self.events.append(event)

    def as_seen(self) -> "Row":
        """Without the events that the model never saw, which may leave it none."""
        if not any(event.get("unseen") is True for event in self.events):
            return self
        seen = copy(self)
        seen.events = [event for event in self.events if event.get("unseen") is not True]
        return seen

    def _make_room_for(self, delta: EventData) -> None:
        """Past the limit, a mark stands for all but the latest delta."""
        if delta.get("rollback") is True:
            self._said, self._has_gap = 0, False
        if self._has_gap:
            self.events.pop()
        elif self._said > MOST_OUTPUT:
            self.events.append(delta | {"id": f"gap-{delta['seq']}", "delta": {"content": _GAP}})
            self._has_gap = True
        if self._has_gap:
            delta["cut"] = True
        self._said += sum(len(holder[field]) for _, holder, field in pieces_of(delta))

    def _add_chunk(self, name: str, text: str) -> None:
        # A revision takes the place of what it revises.
        self._length += len(text) - len(self._chunks.get(name, ""))
        self._chunks[name] = text
        while self._length > MOST_OUTPUT and len(self._chunks) > 1:
            self._length -= len(self._chunks.popitem(last=False)[1])
            self.is_output_cut = True


def _replaces(later: EventData, earlier: EventData) -> bool:
    """An outcome outranks a start, whichever comes later."""
    ranks = [status if (status := status_of(event)) in OPEN else "" for event in (later, earlier)]
    if later["type"] != earlier["type"] or ranks[0] != ranks[1]:
        return False
    fields = plain(later)
    return all(name in fields and (fields[name] is not None or value is None) for name, value in earlier.items())
