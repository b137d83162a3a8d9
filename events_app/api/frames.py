"""Builds the frames that live viewers are sent."""

from typing import NamedTuple

from events_app.insight import comments
from events_app.reading import scores
from events_app.reading.index import index_after
from events_app.reading.paging import frame_after
from events_app.reading.replay import Replay
from events_app.rendering.page import name_without_title, render_facts, render_warnings
from runreel.schema.values import encode


class Frame(NamedTuple):
    text: str
    cursor: int
    has_more: bool
    # Changes when there is something to tell besides events, such as a scrub, or the run going stale.
    state: str


def next_frame(replay: Replay, cursor: int, for_player: bool) -> Frame:
    """`{events, lastSeq, version}`. In place of `events`, the player gets their `index` and what its page shows."""
    session = replay.session
    is_behind = cursor < session.last_seq
    state = version = replay.version
    if for_player:
        index, cursor = index_after(replay, cursor)
        summary = replay.summary()
        title = summary["title"] or name_without_title(replay)
        body = {"index": index, "status": summary["status"], "title": title, "facts": render_facts(summary)}
        body["warnings"] = render_warnings(summary)
        body["comments"] = comments.stamp(replay)
        state = f"{version} {session.status} {session.title} {body['comments']}"
        if replay.audience.is_member:
            body["scores"] = scores.stamp(replay)
            state += body["scores"]
    else:
        events, cursor = frame_after(replay, cursor) if is_behind else ([], session.last_seq)
        body = {"events": events}
    text = encode(body | {"lastSeq": cursor, "version": version}).decode()
    return Frame(text, cursor, cursor < session.last_seq, state)
