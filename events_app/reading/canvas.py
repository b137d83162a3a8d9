"""The canvas as it stood at a moment."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from operator import itemgetter

from django.db.models import Q

from events_app.reading.replay import Replay
from events_app.storage.log import REPLAY_ORDER
from runreel.schema.event_types import RowKind
from runreel.schema.events import EventData, Position, position
from runreel.schema.values import Record, as_dict, as_number, as_records, as_text, present

ARTIFACT_TYPE = "CANVAS_ARTIFACT_TYPE_IMAGE"
_ARTIFACT_FIELDS = ("fileName", "width", "height", "status", "src")
_END: Position = (2**63, 0)


@dataclass
class Canvas:
    artifacts: dict[str, Record]
    shapes: list[Record]
    updated: int | None


class CanvasHistory:
    """Reads the pictures' updates once, for any number of moments."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._snapshots = list(replay.between().filter(kind=RowKind.CANVAS).values_list(*REPLAY_ORDER))
        self._updates: list[Position] = []
        self._states: dict[str, list[tuple[Position, Record]]] = defaultdict(list)
        for page in replay.pages(Q(kind=RowKind.ARTIFACT)):
            for event, _ in page:
                self._updates.append(position(event))
                if not event.get("hidden"):
                    self._update(event)

    def _update(self, event: EventData) -> None:
        uid = as_text(event.get("uid") or event["id"])
        states = self._states[uid]
        artifact = states[-1][1] if states else {"uid": uid, "type": ARTIFACT_TYPE}
        artifact = artifact | present(**{name: event.get(name) for name in _ARTIFACT_FIELDS})
        artifact |= present(**{name: as_number(event.get(name)) for name in ("width", "height")})
        states.append((position(event), artifact))

    def at(self, moment: Position = _END) -> Canvas:
        artifacts = {
            uid: states[count - 1][1]
            for uid, states in self._states.items()
            if (count := bisect_right(states, moment, key=itemgetter(0)))
        }
        snapshot, update = (_latest(positions, moment) for positions in (self._snapshots, self._updates))
        shapes = next(self._replay.each([snapshot[1]], whole=True)).event.get("shapes") if snapshot else None
        updated = max((latest[0] for latest in (snapshot, update) if latest), default=None)
        return Canvas(artifacts, as_records(list(as_dict(shapes).values()) or shapes), updated)


def _latest(positions: list[Position], moment: Position) -> Position | None:
    return positions[count - 1] if (count := bisect_right(positions, moment)) else None
