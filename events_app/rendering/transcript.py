"""The session as plain pages, for reading with no JavaScript."""

from collections import defaultdict
from collections.abc import Collection

from django.utils.safestring import mark_safe

from events_app.reading.replay import Replay
from events_app.reading.rows import SORTED_AFTERWARDS, WITHOUT_OUTPUT
from events_app.rendering.moments import Moment, moments
from events_app.rendering.panels import render_panel
from events_app.rendering.rows import ROW_TEXT, render_row
from events_app.rendering.surroundings import Surroundings
from events_app.rendering.terminal_panel import repeats
from events_app.storage.log import REPLAY_ORDER
from events_app.storage.long_rows import long_among
from runreel.analysis.pairing import CHUNK
from runreel.schema.event_types import RowKind
from runreel.schema.events import Position
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Record

_ROWS_A_PAGE = 30
_EVENTS_SCANNED = 1000
WITHOUT_PANEL = (
    RowKind.USER,
    RowKind.ASSISTANT,
    RowKind.SYSTEM,
    RowKind.THINKING,
    RowKind.STATUS,
    RowKind.LIVE,
    RowKind.WARNING,
    RowKind.BRANCH,
)


def transcript_page(replay: Replay, start: Position, with_panels: bool) -> Record:
    """The rows that begin at or after `start`, as they ended, and where the next page begins."""
    ahead = replay.between(start).filter(folded=False).exclude(kind=RowKind.LIVE)
    firsts: dict[int, Position] = {}
    following = None
    for count, (timestamp, seq, row) in enumerate(ahead.values_list(*REPLAY_ORDER, "row")[: _EVENTS_SCANNED + 1]):
        if count == _EVENTS_SCANNED or (row not in firsts and len(firsts) == _ROWS_A_PAGE):
            following = f"{timestamp}_{seq}"
            break
        firsts.setdefault(row, (timestamp, seq))

    around, entries = Surroundings(replay), {}
    for moment in moments(replay, _last_seqs(replay, firsts, start), most_text=ROW_TEXT):
        entries[firsts[moment.place.row]] = _entry(around, moment, with_panels)
    return {"entries": [entries[first] for first in sorted(entries)], "following": following}


def _last_seqs(replay: Replay, rows: Collection[int], start: Position) -> list[int]:
    """The last event of each row that began at or after `start`. Output counts only if the row has nothing else."""
    events = replay.events().filter(folded=False)
    long = long_among(replay.session, rows)
    found = list(events.filter(row__in=set(rows) - long).values_list("row", "phase", *REPLAY_ORDER))
    for row in long:
        of_row = events.filter(row=row).values_list("row", "phase", *REPLAY_ORDER)
        last = of_row.order_by(*SORTED_AFTERWARDS).reverse()
        found += [*last.reverse()[:1], *(last.filter(WITHOUT_OUTPUT)[:1] or last[:1])]
    by_row = defaultdict(list)
    for row, phase, *position in found:
        by_row[row].append((phase != CHUNK, tuple(position)))
    return [max(each)[1][1] for each in by_row.values() if min(at for _, at in each) >= start]


def _entry(around: Surroundings, moment: Moment, with_panels: bool) -> Record:
    entry = {"html": mark_safe(render_row(around, moment)), "lane": moment.place.lane, "seq": moment.seq}
    entry["has_panel"] = moment.place.kind not in WITHOUT_PANEL
    if with_panels and entry["has_panel"]:
        entry["panel"] = mark_safe(render_panel(around, moment))
        if moment.place.kind == ToolKind.TERMINAL:
            streamed = around.streamed_by(moment.place.row)
            entry["output"] = "" if repeats(moment.call.output, streamed) else streamed
    return entry
