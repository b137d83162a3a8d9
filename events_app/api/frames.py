"""Builds the frames that live viewers are sent."""

from typing import NamedTuple

from events_app.reading.index import index_after
from events_app.reading.paging import frame_after
from events_app.reading.replay import Replay
from events_app.rendering.page import render_facts
from runreel.schema.values import encode


class Frame(NamedTuple):
    text: str
    cursor: int
    has_more: bool
    # Changes when there is something to tell besides events, such as the run going stale.
    state: str


def next_frame(replay: Replay, cursor: int, for_player: bool) -> Frame:
    """`{events, lastSeq}`; or, for the player, `{index, lastSeq, status, facts}`."""
    session = replay.session
    is_behind = cursor < session.last_seq
    if for_player:
        index, cursor = index_after(replay, cursor)
        summary = replay.summary()
        body = {"index": index, "status": summary["status"], "title": summary["title"], "facts": render_facts(summary)}
    else:
        events, cursor = frame_after(replay, cursor) if is_behind else ([], session.last_seq)
        body = {"events": events}
    text = encode(body | {"lastSeq": cursor}).decode()
    return Frame(text, cursor, cursor < session.last_seq, f"{session.status} {session.title}" if for_player else "")
