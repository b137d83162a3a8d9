"""What the exporters to other platforms' formats share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from events_app.export.pieces import LongText
from events_app.reading.replay import Replay
from events_app.reading.rows import Outline, output_of, read_rows
from events_app.rendering.moments import Moment
from runreel.schema.values import as_text, encode

# In characters. A step or a span that gathers several rows is closed at this size, since it is held whole.
MOST_GATHERED = 2 * 2**20
_LEAST_SIZE = 8192


@dataclass
class FinalRow(Moment):
    output: str | LongText = ""
    undone: bool = False

    @property
    def copied(self) -> bool:
        return self.event.get("copied") is True

    @property
    def result(self) -> str | LongText:
        """What a step returned or, failing that, streamed."""
        return as_text(self.event.get("result")) or self.call.output or self.output

    @property
    def size(self) -> int:
        """Towards `MOST_GATHERED`. Even a short row counts, since each is compared with the others."""
        return _LEAST_SIZE + len(encode(self.event)) + (len(self.output) if isinstance(self.output, str) else 0)


def final_rows(replay: Replay, wanted: Iterable[Outline], inputs: bool = False) -> Iterator[FinalRow]:
    """Each row as it ended, uncut, unless it has nothing but terminal output."""
    wanted = (outline.without_long_output() for outline in wanted if outline.others)
    for row in read_rows(replay, wanted, whole=True, inputs=inputs):
        moment, output = Moment.of(row), LongText(output_of(replay, row)) if row.is_output_cut else row.output
        yield FinalRow(moment.place, moment.events, output, moment.is_undone(replay))
