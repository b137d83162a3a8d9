"""The compact index that the player's clock runs over: one array for each column, and no recorded text."""

from events_app.reading.replay import REPLAY_ORDER, Replay
from runreel.steps import Placement
from runreel.values import Record

_COLUMNS = (*REPLAY_ORDER, *Placement._fields)
_LIVE_ENTRIES = 5000


def whole_index(replay: Replay) -> Record:
    return _columns(list(replay.events().order_by(*REPLAY_ORDER).values_list(*_COLUMNS)))


def index_after(replay: Replay, cursor: int) -> tuple[Record, int]:
    """The entries that arrived next after a cursor, and the cursor after them."""
    rows = list(replay.events().filter(seq__gt=cursor).order_by("seq").values_list(*_COLUMNS)[:_LIVE_ENTRIES])
    return _columns(rows), rows[-1][1] if len(rows) == _LIVE_ENTRIES else replay.session.last_seq


def _columns(rows: list[tuple]) -> Record:
    columns = zip(*rows, strict=True) if rows else [()] * len(_COLUMNS)
    return dict(zip(_COLUMNS, columns, strict=True))
