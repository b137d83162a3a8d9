"""Findings in groups, the gravest first."""

from collections import defaultdict

from runreel.analysis.calls import ERROR, SUCCESS
from runreel.analysis.findings import FAILURE, GAP, LOOP, SLOW, STALE, UNANSWERED, Finding
from runreel.analysis.overview.run import Run
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.ansi import without_escape_codes
from runreel.schema.events import EventData
from runreel.schema.values import Record, as_text, first_of, one_line

# The run itself reported an error.
RUN_ERROR = "error"
RUN_ERROR_WORDS = "The run reported an error"
_ORDER = (RUN_ERROR, STALE, LOOP, UNANSWERED, FAILURE, GAP, SLOW)
_MOST_GROUPS = 30
_EXAMPLES = 5


def worth_a_look(run: Run) -> list[Record]:
    """One group for each kind and tool. Failures after which the tool never worked again come before the others."""
    groups: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    errors = [mark for mark in run.marks if mark.kind == "status" and mark.phase == ERROR]
    for finding in [*(Finding(RUN_ERROR, mark.seq, RUN_ERROR_WORDS) for mark in errors), *run.findings]:
        groups[finding.kind, finding.call.name if finding.call else ""].append(finding)
    last_worked = {step.name: number for number, step in enumerate(run.steps, 1) if step.status == SUCCESS}

    def is_recovered(kind: str, name: str) -> bool:
        return kind == FAILURE and last_worked.get(name, 0) > groups[kind, name][-1].step

    def rank(group: tuple[str, str]) -> tuple[int, bool, int]:
        weight = sum(map(_ms, groups[group])) if group[0] == SLOW else len(groups[group])
        return _ORDER.index(group[0]), is_recovered(*group), -weight

    return [
        {
            "kind": kind,
            "tool": name or None,
            "count": len(groups[kind, name]),
            "recovered": is_recovered(kind, name),
            "examples": _examples(run, groups[kind, name]),
        }
        for kind, name in sorted(groups, key=rank)[:_MOST_GROUPS]
    ]


def run_error_line(event: EventData) -> str:
    return _short(as_text(first_of(event, "errorMsg", "description", "brief")))


def _short(error: str) -> str:
    return one_line(without_escape_codes(error[:4000]), 300)


def _ms(finding: Finding) -> int:
    return (finding.call and finding.call.duration_ms) or 0


def _examples(run: Run, findings: list[Finding]) -> list[Record]:
    kind = findings[0].kind
    shown = (sorted(findings, key=_ms, reverse=True) if kind == SLOW else findings)[:_EXAMPLES]
    if kind == RUN_ERROR:
        events = run.events(finding.seq for finding in shown)
        words = [("", run_error_line(event)) for event in events]
    else:
        rows = [finding.call.row for finding in shown if finding.call]
        calls = zip(rows, map(ToolDetails, run.merged(rows)), strict=True)
        words = [(call.summary, run.mask(run.why_failed(row, call))) for row, call in calls] or [("", "")] * len(shown)
    return [
        {
            "seq": finding.seq,
            "step": finding.step or None,
            "message": finding.message,
            "summary": summary,
            "error": _short(error) or None,
            "durationMs": finding.call and finding.call.duration_ms,
        }
        for finding, (summary, error) in zip(shown, words, strict=True)
    ]
