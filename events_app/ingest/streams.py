"""Masks streamed chunks, each with what came before it in its stream."""

from collections import Counter
from collections.abc import Iterable

from events_app.ingest.prepare import Prepared
from runreel.redaction import Redactor
from runreel.schema.events import pieces_of
from runreel.schema.hashes import short_hash

_STREAMS_REMEMBERED = 32


def mask_chunks(batch: Iterable[Prepared], states: dict[str, list], redactor: Redactor) -> None:
    """Mask the batch's chunks in place. `states` holds each stream's last use and redaction state, and is updated."""
    turn = max((used for used, _ in states.values()), default=0)
    for prepared in batch:
        for stream, holder, field in pieces_of(prepared.event):
            name = str(short_hash(stream))
            state = states[name][1] if name in states else ""
            found: Counter[str] = Counter()
            holder[field], state = redactor.chunk(holder[field], state, found)
            prepared.count(found)
            turn += 1
            states[name] = [turn, state]
    for name in sorted(states, key=lambda name: states[name][0])[:-_STREAMS_REMEMBERED]:
        del states[name]
