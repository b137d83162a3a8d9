"""A run's overview, for the command."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from runreel.analysis.branches import UndoneRows, branches_in
from runreel.analysis.calls import ERROR, MODEL, merge, set_cost
from runreel.analysis.changes.cumulative import changes_of
from runreel.analysis.changes.steps import FILE_KINDS, file_steps
from runreel.analysis.error_lines import error_line
from runreel.analysis.findings import gap_findings, step_findings
from runreel.analysis.gaps import Gaps
from runreel.analysis.overview.report import describe_changes, describe_run
from runreel.analysis.overview.run import MARKED, Mark, Run
from runreel.analysis.pairing import CHUNK, PlacedEvent
from runreel.analysis.text import streamed_output
from runreel.analysis.tool_details import ToolDetails
from runreel.runs.reading import Line, Warn, name_of, read_whole, server_session
from runreel.schema.event_types import RowKind
from runreel.schema.events import EventData, Position, position
from runreel.schema.scores import is_beside_the_run
from runreel.schema.values import Record, as_dict, as_str


def overview_of(run: str, url: str | None, warn: Warn) -> Record:
    """As `GET /api/session/{id}/summary` gives it. A log is held in memory."""
    if found := server_session(name_of(run), url):
        from runreel.recording.client import Client, session_path

        return Client(found[0], attempts=2).request("GET", session_path(found[1], "summary"))
    lines, described = read_whole(run, url, warn)
    log = _Log(lines)
    entries = [
        (line.event["seq"], line.place.row, line.place.kind, line.place.phase)
        for line in log.lines
        if line.place.kind in FILE_KINDS and line.place.phase != CHUNK
    ]
    whole, folder = log.run(), as_str(as_dict(described.get("metadata")).get("cwd"))
    return describe_run(whole) | describe_changes(changes_of(file_steps(whole.steps, entries, log.events), folder))


class _Log:
    def __init__(self, lines: list[Line]) -> None:
        self._gaps, ids = Gaps(), set()
        for line in lines:
            self._gaps = self._gaps.after(line.event, line.event["id"] in ids)
            ids.add(line.event["id"])
        self.lines = sorted(lines, key=lambda line: position(line.event))
        self._by_seq = {line.event["seq"]: line.event for line in lines}
        self._by_row: dict[int, list[Line]] = defaultdict(list)
        for line in self.lines:
            self._by_row[line.place.row].append(line)
        branches = branches_in([PlacedEvent(line.event, line.place) for line in self.lines])
        self._undone = UndoneRows(branches, self._start_of)

    def run(self) -> Run:
        by_identity = {id(line.call): line.call for line in self.lines if line.call}
        calls = sorted(by_identity.values(), key=lambda call: (call.started, call.seq))
        steps = [call for call in calls if call.kind != MODEL and not call.heading]
        model_calls = [call for call in calls if call.kind == MODEL]
        for call in model_calls:
            set_cost(call, {})
        headings = {call.row: call.lane for call in calls if call.heading}
        timed = [line.event for line in self.lines if line.place.kind != RowKind.WARNING]
        timed = [event for event in timed if not is_beside_the_run(event)]
        return Run(
            steps=steps,
            model_calls=model_calls,
            marks=[Mark._make(position(line.event) + line.place) for line in self.lines if line.place.kind in MARKED],
            headings=headings,
            findings=step_findings(steps, True, headings) + gap_findings(self._gaps),
            start=timed[0]["timestamp"] if timed else 0,
            end=timed[-1]["timestamp"] if timed else 0,
            is_live=False,
            times_are_estimated=any(event.get("timeEstimated") is True for event in timed),
            events=self.events,
            merged=lambda rows: (merge(line.event for line in self._by_row[row]) for row in rows),
            why_failed=self._why_failed,
            is_undone=self._undone.holds,
        )

    def events(self, seqs: Iterable[int]) -> Iterator[EventData]:
        return (self._by_seq[seq] for seq in seqs)

    def _why_failed(self, row: int, call: ToolDetails) -> str:
        if call.event.get("status") != ERROR:
            return ""
        return error_line(call, streamed_output(line.event for line in self._by_row[row]))

    def _start_of(self, row: int) -> tuple[int, Position] | None:
        lines = self._by_row.get(row)
        return (lines[0].place.lane, position(lines[0].event)) if lines else None
