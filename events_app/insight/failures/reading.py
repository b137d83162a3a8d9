"""A session's failed steps, each with its error. No lock is held meanwhile."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from django.http import Http404

from events_app.db import failure_rows
from events_app.reading.replay import Replay
from events_app.reading.rows import Outline, outlines, read_rows
from events_app.reading.steps import streamed_ending
from runreel.analysis.calls import ERROR, Call, merge
from runreel.analysis.error_lines import is_said, reason_of
from runreel.analysis.error_patterns import digest_of, pattern_of
from runreel.analysis.tool_details import ToolDetails
from runreel.errors import Unavailable

# A failure's `source` is its last event's seq, plus this many for each edition of the session's log.
SEQS = 2**32
# Edition 0 is a failure whose words a scrub has taken away. Both are read again at the next review.
_PARTLY_READ, _FIRST_EDITION = 1, 2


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
    for outline in outlines(replay, failed):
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


def _read(replay: Replay, steps: dict[int, Call], wanted: list[Outline], whole: bool) -> Iterator[FailedStep]:
    without_output = (replace(outline, seqs=outline.others) for outline in wanted)
    for outline, row in zip(wanted, read_rows(replay, without_output, whole), strict=True):
        step, call = steps[outline.row], ToolDetails(event := merge(row.events))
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
