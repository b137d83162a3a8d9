"""Calls, failures and time, by tool."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from runreel.analysis.calls import ERROR, MODEL, Call
from runreel.analysis.percentiles import percentile
from runreel.runs.reading import Line
from runreel.runs.spending import Spending
from runreel.schema.values import Record

_RECENT_CALLS = 1000


def run_stats(runs: Iterable[tuple[Iterable[Line], Spending | None]]) -> Record:
    """Each run comes with what its server says it spent, if it has one."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    durations: dict[str, Counter[int]] = defaultdict(Counter)
    spending = Spending()
    for lines, stated in runs:
        spending.add(stated or Spending())
        for call in _settled_calls(lines):
            if call.heading:
                continue
            if call.kind != MODEL:
                counts[call.name].update(calls=1, failures=call.status == ERROR)
                if call.duration_ms is not None:
                    durations[call.name][call.duration_ms] += 1
            elif stated is None:
                spending.add_call(call)
    tools = [
        {
            "tool": name,
            "calls": count["calls"],
            "failures": int(count["failures"]),
            "totalMs": sum(ms * times for ms, times in durations[name].items()),
            "p50Ms": percentile(durations[name], 0.5),
            "p95Ms": percentile(durations[name], 0.95),
        }
        for name, count in sorted(counts.items(), key=lambda item: -item[1]["calls"])
    ]
    return {"tools": tools, **spending.figures()}


def _settled_calls(lines: Iterable[Line]) -> Iterator[Call]:
    """Each call once, as it finally stood."""
    recent: dict[int, Call] = {}
    for line in lines:
        if line.call:
            recent[id(line.call)] = line.call
        if len(recent) > 2 * _RECENT_CALLS:
            for key in [key for key, call in recent.items() if call.ended is not None][:_RECENT_CALLS]:
                yield recent.pop(key)
    yield from recent.values()
