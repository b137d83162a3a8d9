"""Hands a stored session to the resume code that the command line also uses."""

from events_app.reading.replay import Replay
from events_app.storage.log import REPLAY_ORDER, up_to_position
from runreel.analysis.resume import Resumption, resume
from runreel.schema.event_types import EventType


def resume_session(replay: Replay, upto: int | None, format: str, closing: str | None, retry: bool) -> Resumption:
    """`upto` is a seq, and the cut is at that event's place in the replay."""
    cut = []
    if upto is not None and upto < replay.session.last_seq:
        last = replay.events().filter(seq__lte=upto).order_by("-seq").values_list(*REPLAY_ORDER).first()
        cut.append(up_to_position(last or (0, 0)))
    entries = [entry for page in replay.pages(*cut, whole=True) for entry in page]
    # Only the first call's input is needed, for the system prompt.
    first_call = next(
        (at for at, (event, place) in enumerate(entries) if event["type"] == EventType.LLM_CALL and not place.lane),
        None,
    )
    if first_call is not None:
        [entries[first_call]] = replay.read(replay.events().filter(seq=entries[first_call].event["seq"]), True, True)
    return resume(entries, format, closing, retry)
