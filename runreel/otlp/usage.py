"""Finds a model call's usage among a span's attributes."""

from runreel.messages.usage import Figure, Usage
from runreel.schema.values import Json, Record, as_count

_NAMES: dict[Figure, tuple[str, ...]] = {
    "inputTokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "outputTokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    "cacheReadTokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
    ),
    "cacheWriteTokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
}


def take_usage(attributes: Record, response: Json = None) -> Usage:
    """What is read is taken out of `attributes`. `response` is the provider's whole reply, if the span has it."""
    usage: Usage = {}
    for figure, names in _NAMES.items():
        for name in names:
            if name in attributes and (count := as_count(attributes[name])) is not None:
                usage[figure] = count
                del attributes[name]
                break
    return usage
