"""A row's terminal output, for the emulator."""

from django.db.models import F
from django.db.models.lookups import GreaterThan

from events_app.reading.paging import fitting
from events_app.reading.replay import Replay
from runreel.analysis.pairing import CHUNK
from runreel.schema.events import EventData
from runreel.schema.values import Json, Record, as_count, as_text

_CHUNKS_A_PAGE = 20_000
_LARGEST_SIDE = 500


def terminal_chunks(replay: Replay, row: int, after: int = 0) -> Record:
    """Chunks in order of arrival. `next` is the `after` of the following page."""
    # As a plain column, `seq` would tempt the planner to walk the rest of the session.
    following = replay.events().filter(GreaterThan(F("seq") + 0, after), row=row, phase=CHUNK).order_by(F("seq") + 0)
    seqs = list(following.values_list("seq", flat=True)[: _CHUNKS_A_PAGE + 1])
    chunks = fitting(chunk_of(event) for event, _ in replay.each(seqs[:_CHUNKS_A_PAGE], whole=True))
    return {"chunks": chunks, "next": seqs[len(chunks) - 1] if len(chunks) < len(seqs) else None}


def chunk_of(event: EventData) -> list[Json]:
    """`[seq, id, text, cols, rows]`"""
    size = [min(as_count(event.get(side)) or 0, _LARGEST_SIDE) for side in ("cols", "rows")]
    return [event["seq"], event["id"], as_text(event.get("content")), *size]
