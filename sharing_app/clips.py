"""Turns a link's range of steps into the events that it shows."""

from events_app.reading.replay import Replay
from events_app.storage.log import REPLAY_ORDER
from runreel.errors import InvalidInput
from runreel.schema.events import Position
from sharing_app.models import ShareLink


def cut(link: ShareLink) -> None:
    """Set the link's `clip` from its first and last step, without saving it."""
    if link.first_step is None and link.last_step is None:
        link.clip = None
        return
    if link.is_main:
        raise InvalidInput("The main link shows the whole session. Add a link to share a clip.")
    replay = Replay(link.session)
    steps = replay.steps()
    first, last = link.first_step or 1, link.last_step or len(steps)
    if not 1 <= first <= last <= len(steps):
        raise InvalidInput(f"`firstStep` and `lastStep` must be in order, between 1 and {len(steps)}.")
    link.first_step, link.last_step = first, last
    rows = {step.row for step in steps[first - 1 : last]}
    positions = [list(at) for row, *at in replay.events().values_list("row", *REPLAY_ORDER) if row in rows]
    link.clip = [min(positions), max(positions)]


def clip_of(link: ShareLink) -> tuple[Position, Position] | None:
    return (tuple(link.clip[0]), tuple(link.clip[1])) if link.clip else None
