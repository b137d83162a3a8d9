"""A session's failed steps, each with its error. No lock is held meanwhile."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from django.http import Http404

from events_app.db import failure_rows
from events_app.reading.projection import keep_failure
from events_app.reading.replay import Replay
from events_app.reading.rows import Outline
from events_app.reading.steps import streamed_ending
from events_app.storage.log import fill_in, stored_by_seq
from runreel.analysis.calls import ERROR, Call, merge
from runreel.analysis.error_lines import is_said, reason_of
from runreel.analysis.error_patterns import digest_of, pattern_of
from runreel.analysis.pairing import CHUNK
from runreel.analysis.tool_details import ToolDetails
from runreel.errors import Unavailable
from runreel.schema.events import EventData

# A failure's `source` is its last event's seq, plus this many for each edition of the session's log.
SEQS = 2**32
# Edition 0 is a failure whose words a scrub has taken away. Both are read again at the next review.
_PARTLY_READ, _FIRST_EDITION = 1, 2
_ROWS_A_QUERY = 50
# Of a step with very many updates, its start and this many at its end are read.
_LAST_EVENTS = 10


class FailedStep(NamedTuple):
    row: int
    seq: int
    time: int
    source: int
    error: str
    # Its group's.
    digest: int
    tool: str
    message: str
    # False if its time is made up, as for a log that has none.
    is_dated: bool = True


def failed_steps(replay: Replay, steps: Sequence[Call]) -> list[FailedStep]:
    """What is written to the session meanwhile is left to its next review."""
    session = replay.session
    failed = {step.row: step for step in steps if step.status == ERROR and (step.end_seq or 0) <= session.last_seq}
    if not failed:
        return []
    known = {row[0]: FailedStep(*row) for row in failure_rows.with_groups(session.pk)}
    found, unread = [], []
    for outline in _outlines(replay, list(failed)):
        if outline.row in known and known[outline.row].source == _source_of(replay, outline):
            found.append(known[outline.row])
        elif outline.others:
            unread.append(outline)
    read: list[FailedStep] = []
    # After a retraction or a deletion, this review will not be saved.
    with suppress(Http404):
        try:
            read.extend(_read(replay, failed, unread, whole=True))
        except Unavailable:
            # While blob storage is down, the beginnings of long values have to do.
            read.extend(_read(replay, failed, list(islice(unread, len(read), None)), whole=False))
    return found + read


def _source_of(replay: Replay, outline: Outline, whole: bool = True) -> int:
    return (_FIRST_EDITION + replay.session.rewrites if whole else _PARTLY_READ) * SEQS + max(outline.seqs, default=0)


def _outlines(replay: Replay, rows: list[int]) -> Iterator[Outline]:
    """Most sessions have a failure, and reading it through `Replay` would cost a fifth of what ingesting them does."""
    for at in range(0, len(rows), _ROWS_A_QUERY):
        found = {row: Outline(row) for row in rows[at : at + _ROWS_A_QUERY]}
        for _, seq, phase, row in failure_rows.events_in_rows(replay.session, found):
            found[row].seqs.append(seq)
            if phase != CHUNK:
                found[row].others.append(seq)
        yield from found.values()


def _merged(replay: Replay, outline: Outline, whole: bool) -> EventData:
    seqs = outline.others[:1] + outline.others[1:][-_LAST_EVENTS:]
    if len(stored := stored_by_seq(replay.session, seqs)) < len(seqs):
        raise replay.gone()
    fill_in(replay.session, placed := [stored[seq] for seq in seqs], whole, inputs=False)
    for event, place in placed:
        keep_failure(event, place.phase)
    return merge(event for event, _ in placed)


def _read(replay: Replay, steps: dict[int, Call], wanted: list[Outline], whole: bool) -> Iterator[FailedStep]:
    for outline in wanted:
        step, call = steps[outline.row], ToolDetails(event := _merged(replay, outline, whole))
        needs_stream = whole and outline.seqs != outline.others and not is_said(call)
        reason = reason_of(call, streamed_ending(replay, step.row) if needs_stream else "")
        message = pattern_of(reason.gist)
        yield FailedStep(
            row=step.row,
            seq=step.end_seq or step.seq,
            time=step.started if step.ended is None else step.ended,
            source=_source_of(replay, outline, whole),
            error=reason.quote or reason.gist,
            digest=digest_of(step.name, message),
            tool=step.name,
            message=message,
            is_dated=not (replay.session.reader_version and event.get("timeEstimated") is True),
        )
