"""A session's failed steps, each with its error. No lock is held meanwhile."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from django.http import Http404

from events_app.models import Failure
from events_app.reading.replay import Replay
from events_app.reading.rows import Outline, outlines, read_rows
from runreel.analysis.calls import ERROR, Call, merge
from runreel.analysis.failures.error_line import error_line
from runreel.analysis.failures.patterns import digest_of, pattern_of
from runreel.errors import Unavailable
from runreel.schema.hashes import short_hash
from runreel.schema.values import one_line

_ERROR_LENGTH = 400
# The `source` of a failure that is to be read again.
_PARTLY_READ = 0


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


_STORED = ("row", "seq", "time", "source", "error", "group__digest", "group__tool", "group__message")


def failed_steps(replay: Replay, steps: Sequence[Call]) -> list[FailedStep]:
    """What is written to the session meanwhile is left to its next review."""
    session = replay.session
    failed = {step.row: step for step in steps if step.status == ERROR and (step.end_seq or 0) <= session.last_seq}
    if not failed:
        return []
    known = {row[0]: FailedStep(*row) for row in Failure.objects.filter(session=session).values_list(*_STORED)}
    found, unread = [], []
    for outline in outlines(replay, failed):
        if outline.row in known and known[outline.row].source == _source_of(replay, outline):
            found.append(known[outline.row])
        elif outline.seqs:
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


def _source_of(replay: Replay, outline: Outline) -> int:
    return short_hash(replay.session.rewrites, max(outline.seqs, default=0))


def _read(replay: Replay, steps: dict[int, Call], wanted: list[Outline], whole: bool) -> Iterator[FailedStep]:
    for outline, row in zip(wanted, read_rows(replay, wanted, whole), strict=True):
        step, event = steps[outline.row], merge(row.events)
        error = error_line(event, row.output)
        message = pattern_of(error)
        yield FailedStep(
            row=step.row,
            seq=step.end_seq or step.seq,
            time=step.started if step.ended is None else step.ended,
            source=_source_of(replay, outline) if whole else _PARTLY_READ,
            error=one_line(error, _ERROR_LENGTH),
            digest=digest_of(step.name, message),
            tool=step.name,
            message=message,
            is_dated=not (replay.session.reader_version and event.get("timeEstimated") is True),
        )
