"""A row's terminal output, for the emulator."""

from events_app.reading.replay import Replay
from runreel.analysis.pairing import CHUNK
from runreel.schema.values import Record, as_count, as_text

_CHUNKS_A_PAGE = 20_000
_LARGEST_SIDE = 500


def terminal_chunks(replay: Replay, row: int, after: int = 0) -> Record:
    """Chunks in order of arrival, each `[seq, id, text, cols, rows]`. `next` is the `after` of the following page."""
    page = replay.events().filter(row=row, phase=CHUNK, seq__gt=after).order_by("seq")[:_CHUNKS_A_PAGE]
    chunks = []
    for event, _ in replay.read(page, whole=True):
        size = [min(as_count(event.get(side)) or 0, _LARGEST_SIDE) for side in ("cols", "rows")]
        chunks.append([event["seq"], event["id"], as_text(event.get("content")), *size])
    return {"chunks": chunks, "next": chunks[-1][0] if len(chunks) == _CHUNKS_A_PAGE else None}
