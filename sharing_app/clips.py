"""Turns a link's range of steps into the events that it shows."""

from events_app.db import calls
from events_app.models import Step
from events_app.storage.log import REPLAY_ORDER, standing
from runreel.analysis import clips
from runreel.errors import InvalidInput
from sharing_app.models import ShareLink


def cut(link: ShareLink) -> None:
    """Set the link's `clip` from its first and last step, without saving it."""
    if link.first_step is None and link.last_step is None:
        link.clip = None
        return
    if link.is_main:
        raise InvalidInput("The main link shows the whole session. Add a link to share a clip.")
    every_call = calls.load(Step, link.session)
    steps = [clips.Step((call.started, call.seq), call.row, call.lane) for call in every_call if not call.heading]
    headings = {call.row: call.lane for call in every_call if call.heading}
    first, last = link.first_step or 1, link.last_step or len(steps)
    if not 1 <= first <= last <= len(steps):
        raise InvalidInput(f"`firstStep` and `lastStep` must be in order, between 1 and {len(steps)}.")
    link.first_step, link.last_step = first, last
    columns = standing(link.session).values_list(*REPLAY_ORDER, "row", "lane", "kind")
    events = [clips.Placed((timestamp, seq), *place) for timestamp, seq, *place in columns]
    link.clip = clips.clip_of(clips.events_of(steps, first, last, events, headings))._asdict()


def clip_of(link: ShareLink) -> clips.Clip | None:
    if link.clip is None:
        return None
    return clips.Clip(tuple(link.clip["first"]), tuple(link.clip["last"]), tuple(map(tuple, link.clip["runs"])))
