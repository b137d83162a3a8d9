"""Plain rules that point at the steps worth a look."""

import heapq
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

from runreel.analysis.calls import ERROR, RUNNING, Call
from runreel.analysis.gaps import Gaps
from runreel.analysis.headings import NO_HEADINGS, Headings, agent_lane
from runreel.schema.figures import format_duration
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
    message: str
    call: Call | None = None
    # The step's number; 0 for a finding about the whole run.
    step: int = 0


def step_findings(steps: Sequence[Call], is_over: bool, headings: Headings = NO_HEADINGS) -> list[Finding]:
    """`steps` are tool calls in replay order. A call that is still running counts only once the run is over."""
    found = [(FAILURE, step, f"{step.name} failed") for step in steps if step.status == ERROR]
    found += [*_loops(steps, headings), *_slow(steps)]
    found += [(UNANSWERED, step, f"{step.name} never returned") for step in steps if is_over and step.status == RUNNING]
    numbers = {step.row: number for number, step in enumerate(steps, 1)}
    findings = (
        Finding(kind, call.end_seq or call.seq, message, call, numbers[call.row]) for kind, call, message in found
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
    return [Finding(GAP, gaps.seq, f"Events missing from the recording: {gaps.missing}")] if gaps.missing else []


def _is_wait(step: Call) -> bool:
    return step.kind == ToolKind.NEED_ACCEPT or waited_for_approval(step)


def _loops(steps: Sequence[Call], headings: Headings) -> Iterator[tuple[str, Call, str]]:
    """The same calls with the same results, again and again. Polling whose result changes is no loop."""
    lanes = defaultdict(list)
    for step in steps:
        if step.status not in OPEN:
            lanes[agent_lane(step.lane, headings)].append(step)
    for calls in lanes.values():
        marks = [(call.name, call.input_digest, call.output_digest, call.streamed_sum) for call in calls]
        at = 0
        while at < len(calls):
            period, repeats = _cycle_at(marks, at)
            if repeats >= _REPEATS:
                names = " → ".join(call.name for call in calls[at : at + period])
                yield LOOP, calls[at], f"{names} repeated {repeats} times with the same result"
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


def _slow(steps: Sequence[Call]) -> Iterator[tuple[str, Call, str]]:
    by_tool = defaultdict(list)
    for step in steps:
        if step.duration_ms is not None and not (kind_of(step.kind).traits.waits or waited_for_approval(step)):
            by_tool[step.name].append((step.duration_ms, step))
    for name, timed in by_tool.items():
        usual = statistics.median(ms for ms, _ in timed) if len(timed) >= 3 else None
        least = _ALWAYS_SLOW_MS if usual is None else max(_NEVER_SLOW_MS, usual * _SLOW_FACTOR)
        against = "" if usual is None else f", against a usual {format_duration(usual)}"
        yield from ((SLOW, step, f"{name} took {format_duration(ms)}{against}") for ms, step in timed if ms >= least)
