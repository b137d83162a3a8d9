"""Gathers a run's findings as its lines go by."""

from runreel.analysis.findings import Finding, gap_finding, step_findings
from runreel.analysis.pairing import MODEL, Call
from runreel.runs.reading import Line
from runreel.schema.values import as_count


class RunSummary:
    def __init__(self) -> None:
        self._steps: dict[int, Call] = {}
        self._numbered = self._highest = self._gap_seq = 0

    def take(self, line: Line) -> Line:
        if line.call and line.call.kind != MODEL:
            self._steps[id(line.call)] = line.call
        if number := as_count(line.event.get("clientSeq")):
            if number > self._highest + 1 and not self._gap_seq:
                self._gap_seq = line.event["seq"]
            self._numbered, self._highest = self._numbered + 1, max(number, self._highest)
        return line

    def findings(self) -> list[Finding]:
        missing = self._highest - self._numbered
        gaps = [gap_finding(missing, self._gap_seq)] if missing > 0 else []
        return step_findings(list(self._steps.values()), is_over=True) + gaps
