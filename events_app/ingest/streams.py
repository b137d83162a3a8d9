"""Masks streamed chunks, each with what came before it in its stream."""

from collections import Counter
from collections.abc import Iterable

from events_app.ingest.prepare import Prepared
from runreel.redaction import Redactor
from runreel.schema.events import pieces_of
from runreel.schema.hashes import short_hash

_STREAMS_REMEMBERED = 32


class ChunkMasker:
    """`states` holds each stream's last use and redaction state."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._known: dict[tuple[str, str], tuple[str, str, Counter[str]]] = {}

    def work_ahead(self, batches: Iterable[tuple[list[Prepared], dict[str, list]]]) -> None:
        """Do the scanning now, outside any lock. `mask` repeats only that of a stream which has moved on meanwhile."""
        self._known = {}
        for batch, states in batches:
            ahead = {name: state for name, (_, state) in states.items()}
            for stream, holder, field in (piece for prepared in batch for piece in pieces_of(prepared.event)):
                given = holder[field], ahead.get(name := str(short_hash(stream)), "")
                self._known[given] = self._scan(*given)
                ahead[name] = self._known[given][1]

    def mask(self, batch: Iterable[Prepared], states: dict[str, list]) -> None:
        """Mask the batch's chunks in place, and update the states."""
        turn = max((used for used, _ in states.values()), default=0)
        for prepared in batch:
            for stream, holder, field in pieces_of(prepared.event):
                name = str(short_hash(stream))
                holder[field], state, found = self._scan(holder[field], states[name][1] if name in states else "")
                prepared.count(found)
                turn += 1
                states[name] = [turn, state]
        for name in sorted(states, key=lambda name: states[name][0])[:-_STREAMS_REMEMBERED]:
            del states[name]

    def _scan(self, text: str, state: str) -> tuple[str, str, Counter[str]]:
        if known := self._known.get((text, state)):
            return known
        found: Counter[str] = Counter()
        return *self._redactor.chunk(text, state, found), found
