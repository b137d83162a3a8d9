"""One usage from several accounts of the same call."""

from collections.abc import Sequence
from typing import cast

from runreel.messages.usage import FIGURES, Usage, filled_in
from runreel.schema.values import Record

# These were worked out from an account's counts, and are wrong if the counts are.
_WORKED_OUT = frozenset(("unexplainedTokens", "estimatedCostUsd"))


def updated(earlier: Usage, later: Usage) -> Usage:
    """A stream gives its figures bit by bit. A count that changes outdates what followed from it."""

    def has_changed(figure: str) -> bool:
        return figure in earlier and later.get(figure) not in (None, earlier.get(figure))

    if has_changed("inputTokens"):
        return cast(Usage, {name: count for name, count in earlier.items() if name in FIGURES} | {**later})
    outdated = {*_WORKED_OUT, "costUsd"} if has_changed("outputTokens") else ()
    merged: Record = {name: figure for name, figure in earlier.items() if name not in outdated} | {**later}
    # Whoever restates an input with no knowledge of the cache gives that as 0.
    for figure in ("cacheReadTokens", "cacheWriteTokens"):
        if earlier.get(figure) and not later.get(figure):
            merged[figure] = earlier.get(figure)
    return cast(Usage, merged)


def corrected(usage: Usage, truth: Usage) -> Usage:
    """`truth` is the provider's own, of which `usage` is somebody's copy."""
    if not truth.get("inputTokens"):
        return filled_in(usage, truth)
    return filled_in(truth, _beside(truth, usage))


def of_layers(usages: Sequence[Usage]) -> Usage:
    """Of the spans of one call, the innermost first. An outer one may lack the cache, or add a cost."""
    fullest = max(usages, key=lambda usage: (_has_tokens(usage), len(_counts(usage))))
    others = (each for usage in usages[::-1] for each in _beside(fullest, usage).items() if each[0] not in FIGURES)
    return cast(Usage, dict(others) | {**fullest})


def _beside(truth: Usage, other: Usage) -> Usage:
    if _counts(other) in ({}, _counts(truth)):
        return other
    return cast(Usage, {name: figure for name, figure in other.items() if name not in _WORKED_OUT})


def _counts(usage: Usage) -> dict[str, int]:
    return {figure: usage[figure] for figure in FIGURES if usage.get(figure)}


def _has_tokens(usage: Usage) -> bool:
    return bool(usage.get("inputTokens") or usage.get("outputTokens"))
