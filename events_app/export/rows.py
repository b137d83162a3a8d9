"""What the exporters to other platforms' formats share."""

from collections.abc import Iterator, Sequence

from django.db.models import Q

from events_app.reading.replay import Replay
from events_app.rendering.moments import Moment, moments
from runreel.analysis.pairing import CHUNK
from runreel.analysis.text import streamed_output
from runreel.schema.values import as_text

_ROWS_A_PAGE = 100


def rows_at(replay: Replay, seqs: Sequence[int], inputs: bool = False) -> Iterator[Moment]:
    """The row of each of these events, uncut, in the order given."""
    for start in range(0, len(seqs), _ROWS_A_PAGE):
        some = seqs[start : start + _ROWS_A_PAGE]
        page = {moment.seq: moment for moment in moments(replay, some, whole=True, inputs=inputs)}
        yield from (page[seq] for seq in some)


def result_of(replay: Replay, step: Moment) -> str:
    """What a step returned or, failing that, streamed."""
    if text := as_text(step.event.get("result")) or step.call.output:
        return text
    pages = replay.pages(Q(row=step.place.row, phase=CHUNK), whole=True)
    return streamed_output(event for page in pages for event, _ in page)
