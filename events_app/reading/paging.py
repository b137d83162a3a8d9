"""Pages of a replay, for the API and for live viewers."""

from collections.abc import Iterable

import msgspec
from django.http import Http404

from events_app.reading.replay import Replay
from events_app.storage.log import REPLAY_ORDER
from runreel.schema.events import Position, position
from runreel.schema.hashes import event_id_hash
from runreel.schema.values import Json, Record, encode

REPLY_BYTES = 8 * 2**20
# Many websocket clients refuse a message of 1 MiB.
_FRAME_BYTES = 900 * 1024
_FRAME_EVENTS = 500


def replay_page(replay: Replay, query: Record) -> tuple[list[msgspec.Raw], Position | None]:
    """A page in replay order, and the position at which the next begins, if there is one."""
    if query.get("afterSeq", -1) >= replay.session.last_seq:
        return [], None
    starts, end = [], None
    if "startEventId" in query:
        starts.append(min(_positions_of(replay, query, "startEventId")))
    if "endEventId" in query:
        end = max(_positions_of(replay, query, "endEventId"))
    if "cursor" in query:
        timestamp, seq = map(int, query["cursor"].split("_"))
        starts.append((timestamp, seq))
    events = replay.between(max(starts, default=None), end)
    if "afterSeq" in query:
        events = events.filter(seq__gt=query["afterSeq"])
    if "type" in query:
        events = events.filter(type__in=query["type"].split(","))
    entries, has_more = replay.read_page(events, query["limit"], whole=query["whole"], inputs=True, room=REPLY_BYTES)
    page = fitting(event for event, _ in entries)
    if not (has_more or len(page) < len(entries)):
        return page, None
    timestamp, seq = position(entries[len(page) - 1].event)
    return page, (timestamp, seq + 1)


def _positions_of(replay: Replay, query: Record, parameter: str) -> list[Position]:
    revisions = replay.events().filter(id_hash=event_id_hash(query[parameter]))
    if positions := list(revisions.values_list(*REPLAY_ORDER)):
        return positions
    raise Http404(f"`{parameter}` names no event of this session.")


def frame_after(replay: Replay, cursor: int) -> tuple[list[msgspec.Raw], int]:
    """The events that arrived next after a cursor, as many as fit one frame, and the cursor after them."""
    following = replay.events().filter(seq__gt=cursor).order_by("seq")
    entries, has_more = replay.read_page(following, _FRAME_EVENTS, inputs=True, room=_FRAME_BYTES)
    frame = fitting((event for event, _ in entries), _FRAME_BYTES)
    if frame and len(frame[0]) > _FRAME_BYTES:
        # Only a model call's history can be this large.
        frame = [msgspec.Raw(encode({**entries[0].event, "messages": None, "cut": True}))]
    is_caught_up = len(frame) == len(entries) and not has_more
    return frame, replay.session.last_seq if is_caught_up else entries[len(frame) - 1].event["seq"]


def fitting(items: Iterable[Json], room: int | None = None) -> list[msgspec.Raw]:
    """The first items that fit, encoded; always at least one."""
    room = room or REPLY_BYTES
    taken: list[msgspec.Raw] = []
    for item in items:
        encoded = encode(item)
        room -= len(encoded) + 1
        if room < 0 and taken:
            break
        taken.append(msgspec.Raw(encoded))
    return taken
