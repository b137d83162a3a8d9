"""Calls, failures and time, by tool."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from runreel.analysis.calls import ERROR, MODEL, Call
from runreel.analysis.percentiles import percentile
from runreel.runs.reading import Line
from runreel.schema.values import Record

_RECENT_CALLS = 1000


def run_stats(runs: Iterable[Iterable[Line]]) -> Record:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    durations: dict[str, Counter[int]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    for call in (call for lines in runs for call in _settled_calls(lines)):
        if call.kind == MODEL:
            tokens = {"inputTokens": call.input_tokens, "outputTokens": call.output_tokens}
            totals.update({name: count for name, count in tokens.items() if count is not None}, modelCalls=1)
            continue
        counts[call.name].update(calls=1, failures=call.status == ERROR)
        if call.duration_ms is not None:
            durations[call.name][call.duration_ms] += 1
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
    figures = {name: totals.get(name) for name in ("inputTokens", "outputTokens")}
    return {"tools": tools, "modelCalls": totals["modelCalls"], **figures}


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
