"""Hands a stored session, row by row, to the resume code that the command line also uses."""

from collections.abc import Iterator

from django.db.models import Q

from events_app.reading.model_inputs import model_input
from events_app.reading.replay import Replay
from events_app.reading.rows import Outline, every_outline, read_rows
from events_app.storage.log import REPLAY_ORDER, up_to_position
from runreel.analysis.calls import MODEL, merge
from runreel.analysis.conversation import Conversation
from runreel.analysis.resume import Resumer
from runreel.schema.values import Json


def resume_session(replay: Replay, upto: int | None, format: str, closing: str | None, retry: bool) -> Resumer:
    """`upto` is a seq, and the cut is at that event's place in the replay."""
    cut = Q()
    if upto is not None and upto < replay.session.last_seq:
        last = replay.events().filter(seq__lte=upto).order_by("-seq").values_list(*REPLAY_ORDER).first()
        cut = up_to_position(last or (0, 0))
    lane = _main_lane(replay, cut)

    def in_lane(*conditions: Q) -> Iterator[Outline]:
        return (outline for outline in every_outline(replay, cut, *conditions) if outline.lane == lane)

    first_call = next(in_lane(Q(kind=MODEL)), None)
    sent = _sent_to(replay, first_call) if first_call else []
    return Resumer(Conversation(read_rows(replay, in_lane(), whole=True), sent), format, closing, retry)


def _main_lane(replay: Replay, cut: Q) -> int:
    """A subagent's own log has no other agent in it."""
    first = 0
    for outline in every_outline(replay, cut):
        if not outline.lane:
            return 0
        first = first or outline.lane
    return first


def _sent_to(replay: Replay, call: Outline) -> list[Json]:
    [row] = read_rows(replay, [call], whole=True)
    earlier = replay.events().filter(up_to_position(row.first), kind=MODEL).order_by("-timestamp", "-seq")
    return model_input(replay, merge(row.events), earlier.values_list("seq", flat=True), whole=True).messages
