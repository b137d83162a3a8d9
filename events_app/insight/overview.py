"""A session's overview, as an audience sees it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from events_app.db.json_columns import json_rows
from events_app.insight.findings import findings_of
from events_app.reading.clip_totals import Recent
from events_app.reading.replay import Replay
from events_app.reading.steps import merged_calls, why_failed
from runreel.analysis.calls import Call
from runreel.analysis.changes.cumulative import Changes, changes_of
from runreel.analysis.changes.steps import FILE_KINDS, file_steps
from runreel.analysis.overview.report import describe_changes, describe_run
from runreel.analysis.overview.run import MARKED, Mark, Run
from runreel.schema.event_types import RowKind
from runreel.schema.events import EventData
from runreel.schema.values import Record, as_dict, as_str
from sessions_app.models import LIVE

# The page asks for each file's diff apart. By characters of text.
_CHANGES = Recent[Changes](64 * 2**20, lambda changes: changes.size + 2**16)


def overview_of(replay: Replay) -> Record:
    steps = replay.steps()
    return describe_run(run_of(replay, steps)) | describe_changes(changes_in(replay, steps))


def run_of(replay: Replay, steps: Sequence[Call] | None = None) -> Run:
    steps, summary = replay.steps() if steps is None else steps, replay.summary()
    times = replay.between().exclude(kind=RowKind.WARNING).values_list("timestamp", flat=True)
    marks = json_rows(replay.between().filter(kind__in=MARKED), Mark._fields)
    return Run(
        steps=steps,
        model_calls=replay.model_calls(),
        marks=list(map(Mark._make, marks)),
        headings=replay.headings() if any(step.lane for step in steps) else {},
        findings=findings_of(replay, steps),
        start=times.first() or 0,
        end=times.last() or 0,
        is_live=summary["status"] in LIVE,
        times_are_estimated=summary["timesEstimated"],
        events=partial(_events, replay),
        merged=partial(merged_calls, replay),
        why_failed=partial(why_failed, replay),
        is_undone=replay.undone.holds,
        mask=replay.mask,
    )


def changes_in(replay: Replay, steps: Sequence[Call] | None = None) -> Changes:
    session = replay.session
    folder = replay.mask(as_str(as_dict(session.metadata).get("cwd")))

    def work_out() -> Changes:
        tools = replay.between().filter(kind__in=FILE_KINDS).exclude(phase="chunk")
        entries = json_rows(tools, ("seq", "row", "kind", "phase"))
        done = file_steps(replay.steps() if steps is None else steps, entries, partial(_events, replay, whole=True))
        changes = changes_of(done, folder, may_name_folder=replay.audience.is_member)
        if replay.redactor:
            changes.mask(replay.mask)
        return changes

    return _CHANGES.get((session.id, replay.version, session.last_seq, folder), work_out)


def _events(replay: Replay, seqs: Iterable[int], whole: bool = False) -> Iterator[EventData]:
    return (event for event, _ in replay.each(seqs, whole))
