"""The canvas as it stood at a moment."""

from dataclasses import dataclass

from events_app.reading.replay import Replay
from events_app.storage.log import REPLAY_ORDER, up_to_position
from runreel.schema.event_types import RowKind
from runreel.schema.events import Position
from runreel.schema.values import Record, as_dict, as_number, as_records, as_text, present

ARTIFACT_TYPE = "CANVAS_ARTIFACT_TYPE_IMAGE"
_ARTIFACT_FIELDS = ("fileName", "width", "height", "status", "src")


@dataclass
class Canvas:
    artifacts: dict[str, Record]
    shapes: list[Record]
    updated: int | None
    is_hidden: bool


def canvas_at(replay: Replay, moment: Position | None = None) -> Canvas:
    events = replay.events().filter(up_to_position(moment)) if moment else replay.events()
    updates = [event for event, _ in replay.read(events.filter(kind=RowKind.ARTIFACT).order_by(*REPLAY_ORDER))]
    latest = events.filter(kind=RowKind.CANVAS).order_by("-timestamp", "-seq")[:1]
    snapshots = [event for event, _ in replay.read(latest, whole=True)]
    artifacts: dict[str, Record] = {}
    for event in updates:
        if not event.get("hidden"):
            uid = as_text(event.get("uid") or event["id"])
            artifact = artifacts.setdefault(uid, {"uid": uid, "type": ARTIFACT_TYPE})
            artifact |= present(**{name: event.get(name) for name in _ARTIFACT_FIELDS})
            artifact |= present(**{name: as_number(event.get(name)) for name in ("width", "height")})
    shapes = snapshots[0].get("shapes") if snapshots else None
    return Canvas(
        artifacts,
        as_records(list(as_dict(shapes).values()) or shapes),
        max((event["timestamp"] for event in updates + snapshots), default=None),
        any(event.get("hidden") for event in updates + snapshots),
    )
