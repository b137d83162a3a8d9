"""A session's findings, as an audience sees them."""

from collections.abc import Iterator, Sequence

from events_app.reading.replay import Replay
from events_app.reading.steps import merged_calls, why_failed
from runreel.analysis.calls import Call
from runreel.analysis.findings import STALE, Finding, gap_findings, step_findings
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.labels import gettext_noop as _
from runreel.schema.values import Record
from sessions_app.models import LIVE, Status


def findings_of(replay: Replay, steps: Sequence[Call] | None = None) -> list[Finding]:
    session, is_clip = replay.session, replay.audience.clip is not None
    is_over = session.status not in LIVE and not is_clip
    steps = replay.steps() if steps is None else steps
    found = step_findings(steps, is_over, replay.headings() if any(step.lane for step in steps) else {})
    if replay.audience.is_member:
        found += gap_findings(session.gaps)
    if session.status == Status.STALE and not is_clip:
        found.append(Finding(STALE, session.last_seq, _("The run went silent without finishing")))
    return found


def describe_findings(replay: Replay, findings: Sequence[Finding]) -> Iterator[Record]:
    merged = merged_calls(replay, (finding.call.row for finding in findings if finding.call))
    for finding in findings:
        call = ToolDetails(next(merged) if finding.call else {})
        yield {
            "kind": finding.kind,
            "seq": finding.seq,
            "step": finding.step or None,
            "message": finding.message,
            "summary": call.summary,
            "arguments": call.event.get("arguments"),
            "error": (finding.call and why_failed(replay, finding.call.row, call)) or None,
        }
