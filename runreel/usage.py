"""Token counts, from each provider's spelling to ours."""

from runreel.values import Json, Record, as_count, as_dict, first_of, present

_OWN_NAMES = {"inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"}


def read_usage(usage: Json) -> Record:
    """The counts that `usage` gives. Our `inputTokens` is the whole prompt, cached part included."""
    if as_dict(usage).keys() <= _OWN_NAMES:
        return {name: number for name, value in as_dict(usage).items() if (number := as_count(value)) is not None}

    def count(source: Json, *names: str) -> int | None:
        return as_count(first_of(source, *names))

    details = as_dict(first_of(usage, "prompt_tokens_details", "input_tokens_details"))
    cache_read = count(usage, "cacheReadTokens", "cache_read_input_tokens", "cached_input_tokens", "cached_tokens")
    cache_write = count(usage, "cacheWriteTokens", "cache_creation_input_tokens")
    prompt = count(usage, "inputTokens", "prompt_tokens")
    if prompt is None and (prompt := count(usage, "input_tokens")) is not None:
        # Only Anthropic names its cache this way, and only its input figure leaves the cache out.
        prompt += (count(usage, "cache_read_input_tokens") or 0) + (count(usage, "cache_creation_input_tokens") or 0)
    return present(
        inputTokens=prompt,
        outputTokens=count(usage, "outputTokens", "output_tokens", "completion_tokens"),
        cacheReadTokens=count(details, "cached_tokens") if cache_read is None else cache_read,
        cacheWriteTokens=cache_write,
    )
