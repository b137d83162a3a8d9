"""The compact index that the player's clock runs over: one array for each column, and no recorded text."""

import msgspec
from django.db import connection

from events_app.reading.replay import REPLAY_ORDER, Replay
from runreel.analysis.pairing import Placement
from runreel.schema.values import Record

_COLUMNS = (*REPLAY_ORDER, *Placement._fields)
_LIVE_ENTRIES = 5000


def whole_index(replay: Replay) -> dict[str, msgspec.Raw]:
    """The database writes the JSON, since a long session's rows would take Python several times as long."""
    rows, parameters = replay.events().order_by(*REPLAY_ORDER).values_list(*_COLUMNS).query.sql_with_params()
    as_array = 'json_group_array("{}")' if connection.vendor == "sqlite" else 'array_to_json(array_agg("{}"))::text'
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(map(as_array.format, _COLUMNS))} FROM ({rows}) AS ordered", parameters)
        return {name: msgspec.Raw(array or "[]") for name, array in zip(_COLUMNS, cursor.fetchone(), strict=True)}


def index_after(replay: Replay, cursor: int) -> tuple[Record, int]:
    """The entries that arrived next after a cursor, and the cursor after them."""
    rows = list(replay.events().filter(seq__gt=cursor).order_by("seq").values_list(*_COLUMNS)[:_LIVE_ENTRIES])
    columns = {name: [row[at] for row in rows] for at, name in enumerate(_COLUMNS)}
    return columns, rows[-1][1] if len(rows) == _LIVE_ENTRIES else replay.session.last_seq
