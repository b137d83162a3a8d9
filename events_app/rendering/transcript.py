"""The session as plain pages, for reading with no JavaScript."""

from collections import defaultdict

from django.utils.safestring import mark_safe

from events_app.reading.replay import Replay
from events_app.rendering.moments import Moment, moments
from events_app.rendering.panels import render_panel
from events_app.rendering.rows import render_row
from events_app.storage.log import REPLAY_ORDER, from_position
from runreel.analysis.pairing import CHUNK
from runreel.analysis.text import streamed_output
from runreel.schema.ansi import without_escape_codes
from runreel.schema.event_types import RowKind
from runreel.schema.events import Position
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Record

_ROWS_A_PAGE = 30
_EVENTS_SCANNED = 1000
_LAST_CHUNKS = 200
WITHOUT_PANEL = (RowKind.USER, RowKind.ASSISTANT, RowKind.SYSTEM, RowKind.THINKING, RowKind.STATUS, RowKind.LIVE)


def transcript_page(replay: Replay, start: Position, with_panels: bool) -> Record:
    """The rows that begin at or after `start`, as they ended, and where the next page begins."""
    ahead = (
        replay.events().filter(from_position(start), folded=False).exclude(kind=RowKind.LIVE).order_by(*REPLAY_ORDER)
    )
    firsts: dict[int, Position] = {}
    following = None
    for count, (timestamp, seq, row) in enumerate(ahead.values_list(*REPLAY_ORDER, "row")[: _EVENTS_SCANNED + 1]):
        if count == _EVENTS_SCANNED or (row not in firsts and len(firsts) == _ROWS_A_PAGE):
            following = f"{timestamp}_{seq}"
            break
        firsts.setdefault(row, (timestamp, seq))

    by_row = defaultdict(list)
    for row, phase, folded, *position in (
        replay.events().filter(row__in=firsts).values_list("row", "phase", "folded", *REPLAY_ORDER)
    ):
        if not folded:
            by_row[row].append((phase != CHUNK, tuple(position)))
    lasts = [max(events)[1][1] for events in by_row.values() if min(at for _, at in events) >= start]
    shown = sorted(moments(replay, lasts, inputs=with_panels), key=lambda moment: firsts[moment.place.row])
    return {"entries": [_entry(replay, moment, with_panels) for moment in shown], "following": following}


def _entry(replay: Replay, moment: Moment, with_panels: bool) -> Record:
    entry = {"html": mark_safe(render_row(replay, moment)), "lane": moment.place.lane, "seq": moment.seq}
    entry["has_panel"] = moment.place.kind not in WITHOUT_PANEL
    if with_panels and entry["has_panel"]:
        entry["panel"] = mark_safe(render_panel(replay, moment))
        if moment.place.kind == ToolKind.TERMINAL and not moment.call.output:
            chunks = replay.events().filter(row=moment.place.row, phase=CHUNK).order_by("-pk")[:_LAST_CHUNKS]
            text = streamed_output(event for event, _ in reversed(replay.read(chunks)))
            entry["output"] = without_escape_codes(text)[-20_000:]
    return entry
