import pytest
from hypothesis import given
from hypothesis import settings as limits
from hypothesis import strategies as st

from runreel.messages.usage import COUNTS, read_usage
from runreel.messages.usage_names import FIGURE_NAMED
from runreel.messages.usage_sources import usage_in_reply

CACHED = {"inputTokens": 30, "outputTokens": 7, "cacheReadTokens": 20}
REASONED = {"inputTokens": 30, "outputTokens": 12, "outputReasoningTokens": 5}
CHAT = {"prompt_tokens": 30, "completion_tokens": 7}
PLAIN = {"inputTokens": 30, "outputTokens": 7}
HOUR = {"inputTokens": 30, "outputTokens": 7, "cacheWriteTokens": 20, "cacheWrite1hTokens": 15}
LIVES = {"ephemeral_5m_input_tokens": 5, "ephemeral_1h_input_tokens": 15}

SPELLINGS = {
    "ours, in text": (CACHED | {"outputTokens": "7"}, CACHED),
    "OpenAI chat": (CHAT | {"prompt_tokens_details": {"cached_tokens": 20, "audio_tokens": 0}}, CACHED),
    "OpenAI Responses": (
        {"input_tokens": 30, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 20}},
        CACHED,
    ),
    "OpenAI reasoning": (
        CHAT | {"completion_tokens": 12, "total_tokens": 42, "completion_tokens_details": {"reasoning_tokens": 5}},
        REASONED,
    ),
    "xAI reasoning": (CHAT | {"total_tokens": 42, "completion_tokens_details": {"reasoning_tokens": 5}}, REASONED),
    "Gemini through OpenAI's API": (CHAT | {"total_tokens": 42}, REASONED),
    "Anthropic": ({"input_tokens": 10, "output_tokens": 7, "cache_read_input_tokens": 20}, CACHED),
    "Anthropic, little cached": (
        {"input_tokens": 25, "output_tokens": 7, "cache_read_input_tokens": 5},
        CACHED | {"cacheReadTokens": 5},
    ),
    "Anthropic, an hour": (
        {"input_tokens": 10, "output_tokens": 7, "cache_creation_input_tokens": 20, "cache_creation": LIVES},
        HOUR,
    ),
    "Gemini": ({"promptTokenCount": 30, "candidatesTokenCount": 7, "thoughtsTokenCount": 5}, REASONED),
    "Gemini, all thought": (
        {"prompt_token_count": 30, "candidates_token_count": None, "thoughts_token_count": 5},
        REASONED | {"outputTokens": 5},
    ),
    "Gemini, tools and audio": (
        {
            "prompt_token_count": 26,
            "tool_use_prompt_token_count": 4,
            "candidates_token_count": 7,
            "cached_content_token_count": 20,
            "total_token_count": 37,
            "prompt_tokens_details": [{"modality": "AUDIO", "token_count": 9}, {"modality": "TEXT", "token_count": 17}],
            "traffic_type": "ON_DEMAND_FLEX",
        },
        CACHED | {"inputAudioTokens": 9, "serviceTier": "flex"},
    ),
    "Bedrock": (
        {"inputTokens": 25, "outputTokens": 7, "totalTokens": 37, "cacheReadInputTokens": 5},
        CACHED | {"cacheReadTokens": 5},
    ),
    "Bedrock, an hour": (
        {
            "inputTokens": 10,
            "outputTokens": 7,
            "cacheWriteInputTokens": 20,
            "cacheDetails": [{"ttl": "1h", "inputTokens": 15}, {"ttl": "5m", "inputTokens": 5}],
        },
        HOUR,
    ),
    "Strands on OpenAI": (PLAIN | {"totalTokens": 37, "cacheReadInputTokens": 20}, CACHED),
    "DeepSeek": (CHAT | {"prompt_cache_hit_tokens": 20, "prompt_cache_miss_tokens": 10}, CACHED),
    "Groq": (CHAT | {"total_tokens": 37, "queue_time": 0.2, "prompt_time": 0.1}, PLAIN),
    "Mistral": (CHAT | {"num_cached_tokens": 20}, CACHED),
    "Cohere": (
        {
            "billed_units": {"input_tokens": 30, "output_tokens": 7},
            "tokens": {"input_tokens": 530, "output_tokens": 9},
            "cached_tokens": 480,
        },
        PLAIN,
    ),
    "Ollama": ({"prompt_eval_count": 30, "eval_count": 7, "total_duration": 99}, PLAIN),
    "Perplexity": (
        CHAT | {"total_tokens": 37, "reasoning_tokens": 5, "citation_tokens": 2, "num_search_queries": 3},
        REASONED | {"outputTokens": 14, "outputCitationTokens": 2, "webSearches": 3},
    ),
    "LiteLLM": (CHAT | {"cache_read_input_tokens": 0, "prompt_tokens_details": {"cached_tokens": 20}}, CACHED),
    "LiteLLM, writes left out": (
        CHAT | {"cache_read_input_tokens": 20, "cache_creation_input_tokens": 15},
        CACHED | {"inputTokens": 45, "cacheWriteTokens": 15},
    ),
    "LangChain": (
        {"input_tokens": 30, "output_tokens": 7, "input_token_details": {"cache_creation": 0, **LIVES}},
        HOUR,
    ),
    "LangChain, priority": (
        {"input_tokens": 30, "output_tokens": 7, "input_token_details": {"priority": 10, "priority_cache_read": 20}},
        CACHED | {"serviceTier": "priority"},
    ),
    "Vercel 4": ({"promptTokens": 30, "completionTokens": 7, "totalTokens": 37}, PLAIN),
    "Vercel 5 on Gemini": (PLAIN | {"totalTokens": 42, "reasoningTokens": 5}, REASONED),
    "Vercel 6": (PLAIN | {"inputTokenDetails": {"cacheWriteTokens": 20}, "raw": {"cache_creation": LIVES}}, HOUR),
    "Pydantic AI": (
        {"input_tokens": 30, "output_tokens": 7, "cache_read_tokens": 20, "details": {"input_tokens": 10}},
        CACHED,
    ),
    "Langfuse": (
        {"input": 25, "input_cached_tokens": 5, "output": 7, "output_reasoning_tokens": 5},
        REASONED | {"cacheReadTokens": 5},
    ),
    "an embedding": ({"prompt_tokens": 30, "total_tokens": 30}, {"inputTokens": 30}),
    "a total that says more": (PLAIN | {"totalTokens": 40}, PLAIN | {"unexplainedTokens": 3}),
    "the sender's own figure": (CHAT | {"inputTokens": 31}, PLAIN | {"inputTokens": 31}),
    "OpenRouter, free": (CHAT | {"cost": 0}, PLAIN | {"costUsd": 0}),
    "OpenRouter, own key": (
        CHAT | {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}},
        PLAIN | {"costUsd": 5.25},
    ),
    "OpenRouter, only its fee": (CHAT | {"cost": 0.25, "is_byok": True}, PLAIN),
    "xAI's ticks": (CHAT | {"cost_in_usd_ticks": 25 * 10**8}, PLAIN | {"costUsd": 0.25}),
    "Perplexity's charge": (CHAT | {"cost": {"request_cost": 0.2, "total_cost": 0.25}}, PLAIN | {"costUsd": 0.25}),
    "a library's estimate": (CHAT | {"response_cost": 0.25}, PLAIN | {"estimatedCostUsd": 0.25}),
    "a library with no price": (CHAT | {"cost": {"total": 0}}, PLAIN),
    "a cost that cannot be": (CHAT | {"cost": -1, "costUsd": "NaN"}, PLAIN),
    "kept to a region": (CHAT | {"inference_geo": "us"}, PLAIN | {"region": "us"}),
    "served anywhere": (CHAT | {"inference_geo": "global"}, PLAIN),
    "an unknown tier": (CHAT | {"service_tier": "a secret"}, PLAIN | {"serviceTier": "other"}),
    "a compaction and a fallback": (
        {
            "input_tokens": 30,
            "output_tokens": 7,
            "iterations": [
                {"type": "compaction", "input_tokens": 900, "output_tokens": 50},
                {"type": "message", "model": "first", "input_tokens": 30, "output_tokens": 2},
                {"type": "fallback_message", "model": "second", "input_tokens": 30, "output_tokens": 7},
            ],
        },
        PLAIN
        | {
            "innerCalls": [
                {"inputTokens": 900, "outputTokens": 50},
                {"inputTokens": 30, "outputTokens": 2, "model": "first"},
            ]
        },
    ),
}


@pytest.mark.parametrize(("sent", "right"), SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_is_read_and_reads_the_same_once_stored(sent, right):
    assert read_usage(sent) == read_usage(sent | right) == read_usage(right) == right


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("xAI reasoning", PLAIN),
        ("Gemini through OpenAI's API", PLAIN),
        ("LiteLLM", PLAIN | {"cacheReadTokens": 0}),
        ("Anthropic", CACHED),
        ("Bedrock", {"inputTokens": 25, "outputTokens": 7}),
        ("Cohere", {"cacheReadTokens": 480}),
    ],
)
def test_what_the_first_release_wrote_beside_a_providers_figures_does_not_mislead(name, written):
    sent, right = SPELLINGS[name]
    assert read_usage(sent | written) == right


COMMON = """prompt_tokens completion_tokens input_tokens output_tokens total_tokens input output cache_read_input_tokens
    cacheWriteInputTokens cached_tokens reasoning_tokens thoughtsTokenCount toolUsePromptTokenCount cost""".split()  # noqa: SIM905
NAMES = st.sampled_from(COMMON) | st.sampled_from(COUNTS[:6]) | st.sampled_from(sorted(FIGURE_NAMED))


@limits(max_examples=300)
@given(st.dictionaries(NAMES, st.integers(0, 6) | st.sampled_from([None, "3", -1, 2.5, [], {}]), max_size=7))
def test_any_usage_reads_the_same_again(sent):
    usage = read_usage(sent)
    assert read_usage(sent | usage) == read_usage(usage) == usage
    cached = usage.get("cacheReadTokens", 0) + usage.get("cacheWriteTokens", 0)
    assert cached <= usage.get("inputTokens", cached)


def test_a_reply_gives_its_tier_and_the_searches_that_it_ran():
    searches = [{"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page", "search")]
    reply = {"service_tier": "flex", "output": [*searches, {"type": "file_search_call"}], "usage": CHAT}
    assert read_usage(usage_in_reply(reply)) == PLAIN | {"serviceTier": "flex", "webSearches": 2, "storageSearches": 1}
    assert read_usage(usage_in_reply({"model": "llama3", "prompt_eval_count": 30, "eval_count": 7})) == PLAIN
    assert usage_in_reply({"service_tier": "flex", "usage": None}) == {}
