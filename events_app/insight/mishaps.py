"""All that went wrong in one session: the findings that are faults, and the errors of its model and of the run."""

from collections.abc import Iterator, Sequence

from events_app.insight.findings import findings_of
from events_app.reading.replay import Replay
from events_app.reading.steps import merged_calls, why_failed
from runreel.analysis.calls import ERROR, MODEL
from runreel.analysis.findings import FAILURE, LOOP, STALE, UNANSWERED, Finding
from runreel.analysis.overview.ranking import RUN_ERROR, RUN_ERROR_WORDS, run_error_line
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.event_types import RowKind
from runreel.schema.values import Record

KINDS = (FAILURE, MODEL, RUN_ERROR, LOOP, UNANSWERED, STALE)


def mishaps_of(replay: Replay) -> list[Finding]:
    """In order of seq."""
    found = [finding for finding in findings_of(replay) if finding.kind in KINDS]
    failed_calls = (call for call in replay.model_calls() if call.status == ERROR)
    found += [Finding(MODEL, call.end_seq or call.seq, "A model call failed", call) for call in failed_calls]
    errors = replay.events().filter(kind=RowKind.STATUS, phase=ERROR).values_list("seq", flat=True)
    found += [Finding(RUN_ERROR, seq, RUN_ERROR_WORDS) for seq in errors]
    return sorted(found, key=lambda finding: finding.seq)


def describe_mishaps(replay: Replay, mishaps: Sequence[Finding]) -> Iterator[Record]:
    merged = merged_calls(replay, (mishap.call.row for mishap in mishaps if mishap.call))
    reports = replay.each(mishap.seq for mishap in mishaps if mishap.kind == RUN_ERROR)
    for mishap in mishaps:
        call = mishap.call
        details = ToolDetails(next(merged) if call else {})
        error = why_failed(replay, call.row, details) if call else ""
        yield {
            "kind": mishap.kind,
            "seq": mishap.seq,
            "step": mishap.step or None,
            "name": call and call.name,
            "message": mishap.message,
            "summary": details.summary if mishap.step else "",
            "error": (run_error_line(next(reports).event) if mishap.kind == RUN_ERROR else error) or None,
            "durationMs": call and call.duration_ms,
        }
