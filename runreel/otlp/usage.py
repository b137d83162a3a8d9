"""A model call's usage as a span's attributes, read and written."""

from runreel.messages.usage import FIGURES, Usage
from runreel.messages.usage_sources import OWN_ATTRIBUTE, take_from_attributes
from runreel.schema.values import Json, Record


def take_usage(attributes: Record, response: Json = None) -> Usage:
    """What is read is taken out of `attributes`. `response` is the provider's whole reply, if the span has it.

    Call it while the attributes still name the model, since that can say where the reasoning is counted.
    """
    return take_from_attributes(attributes, response)


def usage_attributes(usage: Usage) -> Record:
    """A figure that is not known is None."""
    # Langfuse adds any `gen_ai.usage` figure that it does not know to its totals, so the rest go under our own name.
    rest = {name: figure for name, figure in usage.items() if name not in (*FIGURES, "costUsd")}
    return {
        "gen_ai.usage.input_tokens": usage.get("inputTokens"),
        "gen_ai.usage.output_tokens": usage.get("outputTokens"),
        "gen_ai.usage.cache_read.input_tokens": usage.get("cacheReadTokens"),
        "gen_ai.usage.cache_creation.input_tokens": usage.get("cacheWriteTokens"),
        "gen_ai.usage.cost": usage.get("costUsd"),
        OWN_ATTRIBUTE: usage if rest else None,
    }
