"""Token counts, from each provider's spelling to ours."""

from runreel.schema.values import Json, Record, as_count, as_dict, first_of

# Each figure's names, in the order in which they are believed.
_NAMES = {
    "inputTokens": ("inputTokens", "prompt_tokens", "input_tokens"),
    "outputTokens": ("outputTokens", "output_tokens", "completion_tokens"),
    "cacheReadTokens": ("cacheReadTokens", "cache_read_input_tokens", "cached_input_tokens", "cached_tokens"),
    "cacheWriteTokens": ("cacheWriteTokens", "cache_creation_input_tokens"),
}
_ANTHROPIC_CACHE = ("cache_read_input_tokens", "cache_creation_input_tokens")


def read_usage(usage: Json) -> Record:
    """The counts that `usage` gives. Our `inputTokens` is the whole prompt, cached part included."""
    given, counts = as_dict(usage), {}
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
