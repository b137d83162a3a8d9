"""Token counts, from each provider's spelling to ours."""

from typing import Literal, TypedDict, get_args

from runreel.schema.values import Json, as_count, as_dict, first_of, present


class Usage(TypedDict, total=False):
    """As an event holds it. A figure that was not reported is missing, and not 0."""

    # The whole prompt, cached part included.
    inputTokens: int
    outputTokens: int
    cacheReadTokens: int
    cacheWriteTokens: int


Figure = Literal["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"]
FIGURES: tuple[Figure, ...] = get_args(Figure)

# Each figure's names, in the order in which they are believed.
_NAMES: dict[Figure, tuple[str, ...]] = {
    "inputTokens": ("inputTokens", "prompt_tokens", "input_tokens"),
    "outputTokens": ("outputTokens", "output_tokens", "completion_tokens"),
    "cacheReadTokens": ("cacheReadTokens", "cache_read_input_tokens", "cached_input_tokens", "cached_tokens"),
    "cacheWriteTokens": ("cacheWriteTokens", "cache_creation_input_tokens"),
}
_ANTHROPIC_CACHE = ("cache_read_input_tokens", "cache_creation_input_tokens")


def read_usage(usage: Json) -> Usage:
    given = as_dict(usage)
    counts: Usage = {}
    for figure, names in _NAMES.items():
        for name in names:
            if name in given and (count := as_count(given[name])) is not None:
                counts[figure] = count
                if name == "input_tokens":
                    # Only Anthropic names its cache this way, and only its input figure leaves the cache out.
                    counts[figure] += sum(as_count(given.get(part)) or 0 for part in _ANTHROPIC_CACHE)
                break
    details = given.get("prompt_tokens_details") or given.get("input_tokens_details")
    if details and (cached := as_count(first_of(details, "cached_tokens"))) is not None:
        counts.setdefault("cacheReadTokens", cached)
    return counts


def read_logged_usage(usage: Json) -> Usage:
    """Also takes the names that agents' logs give the cache. Events that were posted with those are stored without."""
    given = as_dict(usage)
    cache = present(cacheReadTokens=given.get("cache_read_tokens"), cacheWriteTokens=given.get("cache_write_tokens"))
    return read_usage(cache | given)
