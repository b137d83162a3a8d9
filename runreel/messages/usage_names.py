"""What providers and libraries call each figure of a usage.

A name is a dotted path, and also stands for its camel-case form. A figure's names are in the order of belief. The price
list's own extractors need the provider and its API to be known, and the recorder does not have that library.
"""

import re

_INPUT_DETAILS = "prompt_tokens_details input_tokens_details input_token_details prompt_details input_tokens"
_OUTPUT_DETAILS = """completion_tokens_details output_tokens_details output_token_details completion_details
    candidates_tokens_details response_tokens_details output_tokens"""


def _under(holders: str, names: str) -> str:
    return " ".join(f"{holder}.{name}" for holder in holders.split() for name in names.split())


def _medium(side: str, medium: str) -> str:
    details = _INPUT_DETAILS if side == "input" else _OUTPUT_DETAILS
    return f"""{_under(details, f"{medium}_tokens {medium}")} {side}_{medium}_tokens {side}_{medium}
        {medium}_{side}_tokens {medium}.{side}_tokens details.{side}_{medium}_tokens
        {side}_tokens_by_modality.{medium}"""


def _cached(medium: str) -> str:
    return f"""cache_{medium}_read_tokens details.cache_{medium}_read_tokens cache_tokens_details.{medium}
        {_under(_INPUT_DETAILS, f"cached_tokens_details.{medium}_tokens")} cached_tokens_by_modality.{medium}"""


_NAMES = {
    "inputTokens": """prompt_tokens input_tokens prompt_token_count prompt_eval_count input_token_count request_tokens
        total_input_tokens input_tokens.total tokens.input_tokens prompt input tokens""",
    "outputTokens": """output_tokens completion_tokens candidates_token_count response_token_count eval_count
        output_token_count generation_token_count response_tokens total_output_tokens output_tokens.total
        tokens.output_tokens completion output""",
    "cacheReadTokens": f"""cache_read_input_tokens cached_input_tokens cached_tokens cache_read.input_tokens
        {_under(_INPUT_DETAILS, "cached_tokens cache_read cache_read_tokens cache_read_input_tokens cached")}
        {_under("input_token_details", "priority_cache_read flex_cache_read")} cache_read_tokens prompt_cache_hit_tokens
        cached_content_token_count total_cached_tokens cached_prompt_text_tokens num_cached_tokens
        cache_read_input_token_count input_tokens_cache_read input_cached_tokens input_cache_read cache_read cache.read
        cached {_under("details", "cache_read_tokens cache_read_input_tokens cached_tokens cached_content_tokens")}""",
    "cacheWriteTokens": f"""cache_creation_input_tokens cache_write_input_tokens cache_write.input_tokens
        cache_creation.input_tokens cache_write_tokens cache_creation_tokens cache_write_input_token_count
        {_under(_INPUT_DETAILS, "cache_write_tokens cache_creation_tokens cache_creation cache_write")}
        input_tokens_cache_write input_cache_creation input_cache_write cache_write cache.write
        {_under("details", "cache_write_tokens cache_creation_input_tokens")}""",
    **{
        f"cacheWrite{life}Tokens": f"""cache_write_{life}_tokens cache_details.{life} input_cache_creation_{life}
            {_under("cache_creation input_token_details details", f"ephemeral_{life}_input_tokens")}
            prompt_tokens_details.cache_creation_token_details.ephemeral_{life}_input_tokens
            details.cache_write_{life}_tokens"""
        for life in ("5m", "1h")
    },
    "outputReasoningTokens": f"""{_under(_OUTPUT_DETAILS, "reasoning_tokens reasoning thinking_tokens")}
        {_under("output_token_details", "priority_reasoning flex_reasoning")} reasoning_tokens reasoning_output_tokens
        reasoning.output_tokens thoughts_token_count total_thought_tokens output_reasoning_tokens output_reasoning
        reasoning thoughts {_under("details", "reasoning_tokens thoughts_tokens output_reasoning_tokens")}""",
    "outputCitationTokens": "citation_tokens",
    **{
        f"{side}{medium.title()}Tokens": _medium(side, medium)
        for side in ("input", "output")
        for medium in ("audio", "image", "video")
    },
    "cacheAudioReadTokens": _cached("audio"),
    "cacheImageReadTokens": _cached("image"),
    "webSearches": """server_tool_use.web_search_requests server_tool_use_details.web_search_requests web_searches
        web_search_requests prompt_tokens_details.web_search_requests details.web_search_requests num_search_queries
        server_side_tool_usage_details.web_search_calls tool_calls_details.search_web.invocation""",
    "storageSearches": "storage_searches server_side_tool_usage_details.file_search_calls",
    "audioSeconds": "seconds audio_seconds billable_audio_seconds",
    "inputDocumentPages": "pages_processed",
    # These are worked into the figures above.
    "toolTokens": "tool_use_prompt_token_count total_tool_use_tokens",
    "totalTokens": "total_tokens total_token_count total",
}


def camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda found: found[1].upper(), name)


def spellings(names: str) -> list[str]:
    return [spelling for name in names.split() for spelling in (name, camel_case(name))]


# By name: its figure, and its place in the order of belief.
FIGURE_NAMED = {
    name: (figure, rank)
    for figure, names in _NAMES.items()
    for rank, name in enumerate(spellings(names))
    if name != figure or figure == "totalTokens"
}

# Names of the input, each with the names of the cache that it leaves out: Anthropic's, Bedrock's and agents' own.
_ANTHROPIC_CACHE = "cache_read_input_tokens cache_creation_input_tokens cache_write_input_tokens"
CACHE_BESIDE = {
    "input_tokens": frozenset(_ANTHROPIC_CACHE.split()),
    "inputTokens": frozenset(map(camel_case, _ANTHROPIC_CACHE.split())),
    "inputTokenCount": frozenset(("cacheReadInputTokenCount", "cacheWriteInputTokenCount")),
    "input": frozenset(name for name, (figure, _) in FIGURE_NAMED.items() if figure.startswith("cache")) - {"cached"},
}
# Names of reasoning that the output leaves out: Gemini's, and Langfuse's.
REASONING_BESIDE = frozenset(
    spellings("thoughts_token_count total_thought_tokens thoughts reasoning output_reasoning output_reasoning_tokens")
)

TIER_NAMES = spellings("service_tier service_tier.type traffic_type")
# As a provider charges it. A 0 here means free.
CHARGE_NAMES = ("cost", "cost.total_cost")
# As a library works it out. A 0 here means that it had no price.
ESTIMATE_NAMES = spellings("estimatedCostUsd cost.total total_cost total_cost_usd response_cost estimated_cost")
ESTIMATE_NAMES += ("cost_usd", "costUSD")
