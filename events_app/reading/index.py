"""The compact index that the player's clock runs over: one array for each column, and none of what was said."""

import msgspec

from events_app.db.json_columns import json_columns
from events_app.reading.replay import Replay
from events_app.storage.log import REPLAY_ORDER
from runreel.analysis.pairing import Placement
from runreel.schema.tool_kinds import TOOL_KINDS
from runreel.schema.values import Record, encode

COLUMNS = (*REPLAY_ORDER, *Placement._fields)
_LIVE_ENTRIES = 5000


def whole_index(replay: Replay, after: int = 0) -> dict[str, msgspec.Raw]:
    """Without the entries up to seq `after`, which the player gets packed."""
    columns = json_columns(
        replay.events().filter(seq__gt=after).order_by("seq") if after else replay.between(), COLUMNS
    )
    if headings := list(replay.headings()):
        columns["headings"] = msgspec.Raw(encode(headings))
    if servers := replay.mcp_servers():
        columns["servers"] = msgspec.Raw(encode(servers))
    return columns


def index_after(replay: Replay, cursor: int) -> tuple[Record, int]:
    """The entries that arrived next after a cursor, and the cursor after them."""
    rows = []
    if cursor < replay.session.last_seq:
        rows = list(replay.events().filter(seq__gt=cursor).order_by("seq").values_list(*COLUMNS)[:_LIVE_ENTRIES])
    columns = {name: [row[at] for row in rows] for at, name in enumerate(COLUMNS)}
    calls = {row for row, kind in zip(columns["row"], columns["kind"], strict=True) if kind in TOOL_KINDS}
    if headings := calls and list(replay.headings(calls)):
        columns["headings"] = headings
    if servers := calls and replay.mcp_servers(calls):
        columns["servers"] = servers
    return columns, rows[-1][1] if len(rows) == _LIVE_ENTRIES else replay.session.last_seq
