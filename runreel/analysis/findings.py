"""Plain rules that point at the steps worth a look."""

import heapq
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from runreel.analysis.calls import ERROR, RUNNING, Call
from runreel.analysis.gaps import Gaps
from runreel.analysis.headings import NO_HEADINGS, Headings, agent_lane
from runreel.schema.figures import format_duration
from runreel.schema.labels import gettext_noop as _
from runreel.schema.statuses import OPEN
from runreel.schema.tool_kinds import ToolKind, kind_of

FAILURE, LOOP, SLOW, UNANSWERED, GAP, STALE = KINDS = ("failure", "loop", "slow", "unanswered", "gap", "stale")

_LONGEST_CYCLE = 4
_REPEATS = 3
_SLOW_FACTOR = 5
_NEVER_SLOW_MS = 5000
# For a tool with too few calls to have a usual time.
_ALWAYS_SLOW_MS = 120_000
_WRITES = re.compile(r"write|edit$|edit_file|patch|replace$|create|delete", re.IGNORECASE)
_LONGEST_WRITE_MS = 2000


@dataclass(frozen=True)
class Finding:
    kind: str
    seq: int
    # The message with named gaps for `values`, so that a page can translate it.
    wording: str
    call: Call | None = None
    # The step's number; 0 for a finding about the whole run.
    step: int = 0
    values: Mapping[str, object] = field(default_factory=dict)

    @property
    def message(self) -> str:
        return self.wording % self.values


# A kind, its step, a wording, and the wording's values besides the tool's name.
_Found = tuple[str, Call, str, dict[str, object]]


def step_findings(steps: Sequence[Call], is_over: bool, headings: Headings = NO_HEADINGS) -> list[Finding]:
    """`steps` are tool calls in replay order. A call that is still running counts only once the run is over."""
    found: list[_Found] = [(FAILURE, step, _("%(tool)s failed"), {}) for step in steps if step.status == ERROR]
    found += [*_loops(steps, headings), *_slow(steps)]
    if is_over:
        found += [(UNANSWERED, step, _("%(tool)s never returned"), {}) for step in steps if step.status == RUNNING]
    numbers = {step.row: number for number, step in enumerate(steps, 1)}
    findings = (
        Finding(kind, call.end_seq or call.seq, wording, call, numbers[call.row], {"tool": call.name, **values})
        for kind, call, wording, values in found
    )
    return sorted(findings, key=lambda finding: finding.step)


def waited_for_approval(step: Call) -> bool:
    """Writing a file takes no time. Logs such as Claude Code's do not say that a person was asked first."""
    is_long = (step.duration_ms or 0) > _LONGEST_WRITE_MS and step.reported_ms is None and step.paused is None
    return is_long and step.kind == ToolKind.TEXT_EDITOR and bool(_WRITES.search(step.name))


def slowest_tenth(steps: Sequence[Call]) -> list[Call]:
    """Where the time went. A step of under a second is never among them."""
    timed = [(ms, step) for step in steps if (ms := step.duration_ms or 0) >= 1000 and not _is_wait(step)]
    return [step for _, step in heapq.nlargest(len(steps) // 10 + 1, timed, key=itemgetter(0))]


def gap_findings(gaps: Gaps) -> list[Finding]:
    wording = _("Events missing from the recording: %(missing)s")
    return [Finding(GAP, gaps.seq, wording, values={"missing": gaps.missing})] if gaps.missing else []


def _is_wait(step: Call) -> bool:
    return step.kind == ToolKind.NEED_ACCEPT or waited_for_approval(step)


def _loops(steps: Sequence[Call], headings: Headings) -> Iterator[_Found]:
    """The same calls with the same results, again and again. Polling whose result changes is no loop."""
    lanes = defaultdict(list)
    for step in steps:
        if step.status not in OPEN:
            lanes[agent_lane(step.lane, headings)].append(step)
    for calls in lanes.values():
        marks = [(call.name, call.input_digest, call.output_digest, call.streamed_sum) for call in calls]
        counts = Counter(marks)
        at = 0
        while at < len(calls):
            period, repeats = _cycle_at(marks, at) if counts[marks[at]] >= _REPEATS else (1, 1)
            if repeats >= _REPEATS:
                names = " → ".join(call.name for call in calls[at : at + period])
                wording = _("%(tools)s repeated %(repeats)s times with the same result")
                yield LOOP, calls[at], wording, {"tools": names, "repeats": repeats}
            at += period * repeats


def _cycle_at(marks: Sequence[tuple], start: int) -> tuple[int, int]:
    """The length and repeats of the shortest cycle that begins here; (1, 1) if none does."""
    for period in range(1, _LONGEST_CYCLE + 1):
        end = start + period
        while end < len(marks) and marks[end] == marks[end - period]:
            end += 1
        if (repeats := (end - start) // period) >= _REPEATS:
            return period, repeats
    return 1, 1


def _slow(steps: Sequence[Call]) -> Iterator[_Found]:
    by_tool = defaultdict(list)
    # Noting a plan takes no time, but its result can be held back until the calls beside it have ended.
    exempt = {kind for kind in {step.kind for step in steps} if kind_of(kind).traits.waits or kind == ToolKind.PLAN}
    for step in steps:
        if step.duration_ms is not None and step.kind not in exempt and not waited_for_approval(step):
            by_tool[step.name].append((step.duration_ms, step))
    for timed in by_tool.values():
        usual = statistics.median(ms for ms, _ in timed) if len(timed) >= 3 else None
        least = _ALWAYS_SLOW_MS if usual is None else max(_NEVER_SLOW_MS, usual * _SLOW_FACTOR)
        yield from (_took(step, ms, usual) for ms, step in timed if ms >= least)


def _took(step: Call, ms: float, usual: float | None) -> _Found:
    if usual is None:
        return SLOW, step, _("%(tool)s took %(time)s"), {"time": format_duration(ms)}
    wording = _("%(tool)s took %(time)s, against a usual %(usual)s")
    return SLOW, step, wording, {"time": format_duration(ms), "usual": format_duration(usual)}
