"""How the model's input grew, where it was compacted, and which results added most."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import islice, pairwise
from operator import itemgetter

from runreel.analysis.calls import Call
from runreel.analysis.overview.run import Agent, Run
from runreel.analysis.text import chat_text
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.events import plain
from runreel.schema.values import Json, Record, as_count, as_dict, as_list, as_records, as_str, weight_of

_SAYS_COMPACTED = re.compile(
    r"(?:the )?(?:conversation|context|history) (?:was )?(?:compacted|condensed)", re.IGNORECASE
)
_NOTICES_READ = 500
_LEAST_DROP = 2000
_LARGEST = 5
_STEPS_WEIGHED = 20


def context_of(run: Run) -> list[Record]:
    """Each model call whose input was counted."""
    if _has_only_totals(run):
        return []
    compacted = {seq for agent in run.agents.values() for seq in _compactions(run, agent)}
    main = {call.seq for call in run.agents[run.main_lane].model_calls}
    return [
        {
            "seq": call.seq,
            "inputTokens": call.input_tokens,
            "cachedTokens": min(call.cache_read_tokens or 0, call.input_tokens),
            "model": call.name or None,
            "subagent": call.seq not in main,
            "compacted": call.seq in compacted,
        }
        for call in run.model_calls
        if call.input_tokens is not None
    ]


def largest_results(run: Run) -> list[Record]:
    """The steps after which the input grew most. Parallel steps share that by their results' sizes."""
    if _has_only_totals(run):
        return []
    growths = nlargest(_LARGEST * 2, (each for agent in run.agents.values() for each in _growths(agent)), itemgetter(0))
    merged = map(ToolDetails, run.merged(step.row for _, steps in growths for step in steps))
    found = []
    for added, steps in growths:
        calls = list(islice(merged, len(steps)))
        sizes = [1 + _result_size(call) for call in calls]
        for step, call, size in zip(steps, calls, sizes, strict=True):
            about = {"seq": step.end_seq, "step": run.numbers[step.row], "tool": step.name, "summary": call.summary}
            found.append(about | {"tokens": added * size // sum(sizes)})
    return [each for each in nlargest(_LARGEST, found, itemgetter("tokens")) if each["tokens"]]


def _result_size(call: ToolDetails) -> int:
    """The server holds only the beginning of a long text with its event, and notes the whole length."""
    size = weight_of(call.event.get("result"))
    for moved in as_records(call.event.get("longValues")):
        if (path := as_list(moved.get("path")))[:1] in ([], ["result"]):
            size += (as_count(moved.get("length")) or 0) - _length_at(plain(call.event), path)
    return max(0, size)


def _length_at(value: Json, path: list[Json]) -> int:
    for key in path:
        if isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value):
            value = value[key]
        else:
            value = as_dict(value).get(as_str(key))
    return len(as_str(value))


def _has_only_totals(run: Run) -> bool:
    return any("countedElsewhere" in call.usage_details for call in run.model_calls)


def _conversations(agent: Agent) -> Iterator[list[Call]]:
    """A second model's calls are seldom part of the same conversation."""
    by_model: dict[str, list[Call]] = {}
    for call in agent.model_calls:
        if call.input_tokens:
            by_model.setdefault(call.name, []).append(call)
    yield from by_model.values()


def _compactions(run: Run, agent: Agent) -> Iterator[int]:
    """The seq of the first call after each: where the log says so, or the input fell by half and stayed down."""
    notices = [mark for mark in agent.marks if mark.kind == "system" and not mark.folded][:_NOTICES_READ]
    counted = [call for call in agent.model_calls if call.input_tokens]
    for mark, event in zip(notices, run.events(mark.seq for mark in notices), strict=True):
        if _SAYS_COMPACTED.match(chat_text(event)):
            at = bisect_left(counted, mark[:2], key=lambda call: (call.started, call.seq))
            yield from (call.seq for call in counted[at : at + 1])
    branches = [mark.timestamp for mark in agent.marks if mark.kind == "branch"]
    for calls in _conversations(agent):
        sizes = [call.input_tokens or 0 for call in calls]
        for at, (before, after) in enumerate(pairwise(sizes), 1):
            fell = after * 2 <= before and before - after >= _LEAST_DROP and max(sizes[at : at + 2]) < before * 0.8
            if fell and not any(calls[at - 1].started <= time <= calls[at].started for time in branches):
                yield calls[at].seq


def _growths(agent: Agent) -> Iterator[tuple[int, Sequence[Call]]]:
    ended = sorted((step for step in agent.steps if step.ended), key=lambda step: (step.ended, step.end_seq))
    ends = [(step.ended, step.end_seq) for step in ended]
    for calls in _conversations(agent):
        counts = [bisect_right(ends, (call.started, call.seq)) for call in calls]
        for (before, after), (first, last) in zip(pairwise(calls), pairwise(counts), strict=True):
            added = (after.input_tokens or 0) - (before.input_tokens or 0) - (before.output_tokens or 0)
            if added > 0 and first < last:
                yield added, ended[first : min(last, first + _STEPS_WEIGHED)]
