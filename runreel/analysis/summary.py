"""Gathers a run's findings as its events go by."""

from runreel.analysis.calls import MODEL, Call
from runreel.analysis.findings import Finding, gap_findings, step_findings
from runreel.analysis.gaps import Gaps
from runreel.schema.events import EventData


class RunSummary:
    def __init__(self) -> None:
        self._steps: dict[int, Call] = {}
        self.model_calls: dict[int, Call] = {}
        self._ids: set[str] = set()
        self._gaps = Gaps()

    def take(self, event: EventData, call: Call | None) -> None:
        if call:
            (self.model_calls if call.kind == MODEL else self._steps)[id(call)] = call
        self._gaps = self._gaps.after(event, event["id"] in self._ids)
        self._ids.add(event["id"])

    def findings(self) -> list[Finding]:
        steps = [call for call in self._steps.values() if not call.heading]
        headings = {call.row: call.lane for call in self._steps.values() if call.heading}
        return step_findings(steps, True, headings) + gap_findings(self._gaps)
