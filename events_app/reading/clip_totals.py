"""A clip's totals and calls, from its own events alone. A clip never grows, so they are worked out once."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from threading import Lock
from typing import Generic, TypeVar

from events_app.derive.costs import set_costs
from events_app.derive.totals import count_calls, note_events
from runreel.analysis.calls import Call, update_call
from runreel.analysis.pairing import PlacedEvent
from runreel.schema.event_types import CALL_TYPES
from runreel.schema.values import Record
from sessions_app.models import Session, Status

T = TypeVar("T")


class Recent(Generic[T]):
    """The values used last, up to a total weight. The very last stays whatever it weighs."""

    def __init__(self, room: int, weight: Callable[[T], int]) -> None:
        self._room, self._weight = room, weight
        self._values: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        value = make()
        with self._lock:
            self._values[key] = value
            excess = sum(map(self._weight, self._values.values())) - self._room
            while excess > 0 and len(self._values) > 1:
                excess -= self._weight(self._values.popitem(last=False)[1])
        return value


# Apart, so that one clip of many calls cannot push out the summaries that every idle viewer asks for each second.
SUMMARIES = Recent[Record](1000, lambda _: 1)
CALLS = Recent[list[Call]](50_000, lambda calls: len(calls) + 50)


def totals_of(real: Session, pages: Iterable[list[PlacedEvent]]) -> tuple[Session, list[Call]]:
    totals = Session(id=real.id, project=real.project, created_at=real.created_at, updated_at=real.created_at)
    by_row: dict[int, Call] = {}
    count = 0
    for page in pages:
        count += len(page)
        note_events(totals, page, revisions=())
        for event, place in page:
            if event["type"] in CALL_TYPES and event.get("copied") is not True:
                blank = Call(place.row, 0, place.kind, event["seq"], event["timestamp"], lane=place.lane)
                update_call(by_row.setdefault(place.row, blank), event)
    set_costs(by_row.values())
    count_calls(totals, by_row.values())
    totals.last_seq = count
    if totals.status == Status.RUNNING:
        totals.status = Status.STOPPED
    return totals, list(by_row.values())
