from decimal import Decimal

import pytest
from genai_prices import calc_price, extract_usage

from runreel.messages import pricing
from runreel.messages.pricing import cost_of_usage, own_price
from runreel.messages.usage import read_usage
from runreel.schema.timestamps import to_datetime

TIME = 1_790_000_000_000
TOKENS = {"inputTokens": 10_000, "outputTokens": 1000}


def cost(model, provider="", own=None, **usage):
    return cost_of_usage(TOKENS | usage, model, provider, TIME, own or {})


def chat(size):
    details = {"cached_tokens": size // 2, "audio_tokens": 0}
    return {"prompt_tokens": size, "completion_tokens": 700, "prompt_tokens_details": details}


def messages(size):
    cache = {"cache_read_input_tokens": size // 2, "cache_creation_input_tokens": 90}
    more = {"cache_creation": {"ephemeral_1h_input_tokens": 60}, "server_tool_use": {"web_search_requests": 2}}
    return {"input_tokens": size // 2 - 90, "output_tokens": 700, **cache, **more}


def gemini(size):
    counts = {"promptTokenCount": size, "candidatesTokenCount": 9, "thoughtsTokenCount": 80}
    audio = {
        name: [{"modality": "AUDIO", "tokenCount": count}]
        for name, count in (("promptTokensDetails", 300), ("cacheTokensDetails", 100))
    }
    return {**counts, "cachedContentTokenCount": size // 2, **audio}


@pytest.mark.parametrize("size", [1000, 200_000, 200_002, 900_000])
@pytest.mark.parametrize(
    ("provider", "flavor", "model", "usage"),
    [
        ("openai", "chat", "gpt-4o", chat),
        ("openai", "chat", "gpt-5.4", chat),
        ("deepseek", "chat", "deepseek-chat", chat),
        ("anthropic", "default", "claude-sonnet-4-5", messages),
        ("google", "default", "gemini-2.5-pro", gemini),
        ("google", "default", "gemini-2.5-flash", gemini),
    ],
)
def test_reading_and_pricing_agree_with_the_price_lists_own(provider, flavor, model, usage, size):
    reply = dict.fromkeys(("usage", "usageMetadata"), usage(size))
    extracted = extract_usage(reply, provider_id=provider, api_flavor=flavor).usage
    listed = calc_price(extracted, model, genai_request_timestamp=to_datetime(TIME)).total_price
    found = cost_of_usage(read_usage(usage(size)), model, "", TIME, {})
    assert found == (pytest.approx(float(listed)), pricing.LIST_PRICE, "")


@pytest.mark.parametrize(
    ("model", "provider", "listed_as", "host"),
    [
        ("eu.anthropic.claude-sonnet-4-5-20250929-v1:0", "", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws"),
        ("bedrock/converse/us.amazon.nova-pro-v1:0", "", "amazon.nova-pro-v1:0", "aws"),
        ("arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-pro-v1:0", "", "amazon.nova-pro-v1:0", "aws"),
        ("claude-haiku-4-5", "aws.bedrock", "claude-haiku-4-5", "anthropic"),
        ("openai/gpt-oss-120b", "groq.chat", "openai/gpt-oss-120b", "groq"),
        ("groq/llama-3.3-70b-versatile", "litellm", "llama-3.3-70b-versatile", "groq"),
        ("openrouter/meta-llama/llama-3.3-70b-instruct", "", "meta-llama/llama-3.3-70b-instruct", "openrouter"),
        ("deepseek/deepseek-r1:free", "", "deepseek/deepseek-r1:free", "openrouter"),
        ("grok-4-0709", "openai", "grok-4-0709", "x-ai"),
        ("models/gemini-2.5-flash", "gcp.gemini", "gemini-2.5-flash", "google"),
        ("google-gla:gemini-2.5-flash", "", "gemini-2.5-flash", "google"),
        ("bedrock:us.amazon.nova-pro-v1:0", "", "amazon.nova-pro-v1:0", "aws"),
        ("ft:gpt-4o-mini-2024-07-18:acme::a1", "", "ft:gpt-4o-mini-2024-07-18:acme::a1", "openai"),
        ("accounts/fireworks/models/deepseek-v3p2", "openai", "accounts/fireworks/models/deepseek-v3p2", "fireworks"),
        ("text-embedding-3-small", "", "text-embedding-3-small", "openai"),
    ],
)
def test_a_call_is_priced_by_the_host_that_served_it(model, provider, listed_as, host):
    tokens = {"input_tokens": 10_000, "output_tokens": 1000}
    listed = calc_price(tokens, listed_as, provider_id=host, genai_request_timestamp=to_datetime(TIME))
    assert cost(model, provider).dollars == pytest.approx(float(listed.total_price))


@pytest.mark.parametrize(
    ("model", "provider"),
    [("deepseek-r1:8b", ""), ("deepseek-r1", "ollama"), ("ollama:deepseek-r1", ""), ("", "openai")],
)
def test_a_model_on_ones_own_machine_has_no_list_price(model, provider):
    assert cost(model, provider) == (None, None, pricing.NO_MODEL_PRICE)


@pytest.mark.parametrize(("tier", "factor"), [("flex", 0.5), ("batch", 0.5), ("priority", 2)])
def test_a_service_tier_has_its_own_price(tier, factor):
    assert cost("gpt-5", serviceTier=tier) == (pytest.approx(cost("gpt-5").dollars * factor), pricing.LIST_PRICE, "")


@pytest.mark.parametrize(
    ("model", "usage", "lacks"),
    [
        ("gpt-5", {"serviceTier": "other"}, pricing.NO_TIER_PRICE),
        ("claude-haiku-4-5", {"speed": "fast"}, pricing.NO_TIER_PRICE),
        ("claude-opus-4-6", {"region": "us"}, pricing.NO_TIER_PRICE),
        ("grok-4", {"webSearches": 2}, pricing.NO_UNIT_PRICE),
        ("gpt-5", {"unexplainedTokens": 9}, pricing.NO_TOKENS),
        ("gpt-5", {"innerCalls": [{"model": "home-made", **TOKENS}]}, pricing.NO_MODEL_PRICE),
    ],
)
def test_what_has_no_price_is_left_out_and_named(model, usage, lacks):
    assert cost(model, **usage) == (cost(model).dollars, pricing.LIST_PRICE, lacks)


def test_a_missing_count_matters_only_if_it_is_charged():
    assert cost_of_usage({"inputTokens": 9}, "gpt-5", "", TIME, {}).lacks == pricing.NO_TOKENS
    assert cost_of_usage({"inputTokens": 9}, "text-embedding-3-small", "", TIME, {}).lacks == ""


def test_a_charge_comes_first_then_ones_own_price_then_the_senders_estimate_then_the_list():
    own = {name: own_price(Decimal(rate), Decimal(0), None, None) for name, rate in (("gpt-5", 1), ("gpt*", 2))}
    assert cost("gpt-5", own=own, costUsd=7.0) == (7, pricing.REPORTED, "")
    assert cost("azure/GPT-5", own=own, cacheReadTokens=500) == (pytest.approx(0.01), pricing.OWN_PRICE, "")
    assert cost("gpt-5-mini", own=own).dollars == pytest.approx(0.02)
    assert cost("gpt-5", own=own, estimatedCostUsd=3.0) == (pytest.approx(0.01), pricing.OWN_PRICE, "")
    assert cost("o3", own=own, estimatedCostUsd=3.0) == (3, pricing.SENDERS_ESTIMATE, "")
    # With no tokens, a price is of no use.
    assert cost_of_usage({"estimatedCostUsd": 3.0}, "gpt-5", "", TIME, own).dollars == 3
