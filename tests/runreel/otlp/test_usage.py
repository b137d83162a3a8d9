import json

import pytest

from runreel.messages.usage_sources import usage_of
from runreel.otlp.usage import take_usage


def under(prefix, **figures):
    return {f"{prefix}.{name.replace('__', '.')}": value for name, value in figures.items()}


def genai(sent=30, received=7, **figures):
    return under("gen_ai.usage", input_tokens=sent, output_tokens=received, **figures)


PLAIN = {"inputTokens": 30, "outputTokens": 7}
CACHED = PLAIN | {"cacheReadTokens": 20}
REASONED = {"inputTokens": 30, "outputTokens": 12, "outputReasoningTokens": 5}
INFERENCE = under("llm.token_count", prompt=30, completion=7)
ANTHROPIC = {"input_tokens": 25, "output_tokens": 7, "cache_read_input_tokens": 5}

CONVENTIONS = {
    "GenAI": (genai(cache_read__input_tokens=20), CACHED),
    "GenAI, both ages": (genai(prompt_tokens=30, completion_tokens=7, cache_read_input_tokens=20), CACHED),
    "input less than its cache": (genai(10, cache_read__input_tokens=20, total_tokens=17), CACHED),
    "cache beside, by the total": (
        genai(25, cache_read_input_tokens=5) | {"llm.usage.total_tokens": 37},
        CACHED | {"cacheReadTokens": 5},
    ),
    "reasoning beside": (genai(reasoning_tokens=5, total_tokens=42), REASONED),
    "reasoning inside": (genai(received=12, reasoning__output_tokens=5), REASONED),
    "Pydantic AI": (
        genai(received=12, details__thoughts_tokens=5) | {"operation.cost": 0.5},
        REASONED | {"estimatedCostUsd": 0.5},
    ),
    "OpenInference": (
        INFERENCE | under("llm", token_count__prompt_details__cache_read=20, cost__prompt=0.5, cost__completion=0.25),
        CACHED | {"estimatedCostUsd": 0.75},
    ),
    "a total that is not explained": (INFERENCE | {"llm.token_count.total": 42}, PLAIN | {"unexplainedTokens": 5}),
    "Vercel": (under("ai.usage", inputTokens=30, outputTokens=7, inputTokenDetails__cacheReadTokens=20), CACHED),
    "Langfuse": (
        under(
            "langfuse.observation", usage_details='{"input": 30, "output": 7}', cost_details='{"input":1,"output":2}'
        ),
        PLAIN | {"estimatedCostUsd": 3},
    ),
    "a tier": (genai() | {"openai.response.service_tier": "flex"}, PLAIN | {"serviceTier": "flex"}),
}


@pytest.mark.parametrize(("attributes", "right"), CONVENTIONS.values(), ids=CONVENTIONS)
def test_every_convention_is_read_and_taken_out(attributes, right):
    unread = {"gen_ai.usage.moods": 3, "gen_ai.usage.cached_tokens": "many"}
    attributes = attributes | unread
    assert (take_usage(attributes), attributes) == (right, unread)


def test_geminis_total_holds_its_reasoning():
    assert take_usage(INFERENCE | {"llm.token_count.total": 42, "llm.model_name": "gemini-2.5-pro"}) == REASONED


def test_the_providers_own_figures_fill_in_and_correct():
    right = CACHED | {"cacheReadTokens": 5}
    assert take_usage({}, {"usage": ANTHROPIC}) == take_usage(genai(25), {"usage": ANTHROPIC}) == right
    assert take_usage(genai(), {"usage": {"input_tokens": 0, "output_tokens": 0}}) == PLAIN
    metadata = {"ai.response.providerMetadata": json.dumps({"anthropic": {"usage": ANTHROPIC}})}
    assert take_usage(genai(25) | metadata) == right
    # A run's span has the sum, and the metadata of its last call.
    assert take_usage(genai(90, 21) | metadata) == {"inputTokens": 90, "outputTokens": 21}
    assert take_usage({"http.method": "GET"}, "words") == {}


def test_figures_that_were_stored_unread_count():
    event = {"usage": PLAIN, "attributes": under("gen_ai.usage", reasoning_tokens=5, total_tokens=42)}
    assert usage_of(event) == usage_of(event | {"usage": REASONED}) == REASONED
    assert usage_of(event | {"attributes": genai(90, 21, cache_read__input_tokens=20)}) == PLAIN
