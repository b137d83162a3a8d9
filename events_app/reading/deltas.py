"""The beginning of a streamed message, without reading the deltas that would not be shown."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from django.db.models import Count, Min, Q, QuerySet

from events_app import models
from events_app.db.conditions import has_delta_text, is_rollback
from events_app.reading.replay import Replay
from events_app.storage.log import REPLAY_ORDER, from_position, up_to_position
from events_app.storage.long_rows import along
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, Position, pieces_of, position

_IS_DELTA = Q(type=EventType.CHAT_DELTA)
_DELTAS_A_PAGE = 500


class StreamedMessage:
    def __init__(self, replay: Replay, row: int) -> None:
        self._replay, self._row = replay, row
        self._deltas = replay.events().filter(_IS_DELTA)
        # One pass in the database, for all that can change the beginning from further on.
        self._counts = self._deltas.filter(row=row).aggregate(
            began=Min("timestamp"),
            revisions=Count("*") - Count("id_hash", distinct=True),
            rollbacks=Count("seq", filter=is_rollback()),
            thoughts=Count("seq", filter=has_delta_text("thought")),
        )

    @property
    def has_revisions(self) -> bool:
        return self._counts["revisions"] > 0

    def beginnings(self, ends: Sequence[Position], most: int) -> Iterator[list[EventData]]:
        """For each of these sorted positions, the first deltas before it, to beyond `most` of words and of thinking."""
        starts = [(self._counts["began"] or 0, 0)]
        if self._counts["rollbacks"]:
            starts += self._deltas.filter(is_rollback(), row=self._row).values_list(*REPLAY_ORDER)
        for start, grouped in groupby(ends, lambda end: max((start for start in starts if start <= end), default=end)):
            sharing = list(grouped)
            deltas = self._replay.events().filter(along(self._row, _IS_DELTA), up_to_position(sharing[-1]))
            room = {"content": most, "thought": most if self._counts["thoughts"] else -1}
            events = _from(self._replay, deltas, start, room)
            yield from ([event for event in events if position(event) < end] for end in sharing)


def _from(replay: Replay, deltas: QuerySet[models.Event], start: Position, room: dict[str, int]) -> list[EventData]:
    events: list[EventData] = []
    has_more, narrowing = True, Q()
    while has_more and max(room.values()) >= 0:
        following = deltas.filter(from_position(start), narrowing).order_by(*REPLAY_ORDER)
        page, has_more = replay.read_page(following, _DELTAS_A_PAGE)
        for event, _ in page:
            events.append(event)
            start = (event["timestamp"], event["seq"] + 1)
            for _, holder, field in pieces_of(event):
                room[field] -= len(holder[field])
        if len(wanted := [field for field, left in room.items() if left >= 0]) == 1:
            narrowing = has_delta_text(wanted[0])
    return events
