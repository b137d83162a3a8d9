"""Where a usage is found: in a provider's reply, among a span's attributes, and in a stored event."""

import re
from functools import lru_cache

from runreel.messages import usage_names as names
from runreel.messages.usage import Usage, as_dollars, filled_in, paths_in, read_fields, read_usage
from runreel.messages.usage_merging import corrected
from runreel.schema.events import MAX_NAME_LENGTH, EventData
from runreel.schema.values import Json, Record, as_count, as_dict, as_records, as_str, first_of, unpacked

# On our own exports: the figures for which the conventions have no name, as JSON.
OWN_ATTRIBUTE = "runreel.usage"

# Where a reply, or a library's wrapping of one, keeps its usage.
_HOLDERS = names.spellings("usage usage_metadata token_usage usage_info amazon-bedrock-invocationMetrics")
_WRAPPINGS = ("response", "llm_output", "response_metadata", "x_groq", "meta", "metadata")

_PREFIXES = ("gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage.", "gen_ai.aggregated_usage.")
_TIERS = (
    *("openai.response.service_tier", "gen_ai.openai.response.service_tier", "gen_ai.response.service_tier"),
    *("anthropic.response.service_tier", "gen_ai.usage.service_tier"),
)
_CHARGES = ("gen_ai.usage.cost",)
_ESTIMATES = ("llm.cost.total", "operation.cost", "gen_ai.usage.total_cost", "gen_ai.cost.total_cost")
_COST_PARTS = ("llm.cost.prompt", "llm.cost.completion", "gen_ai.usage.input_cost", "gen_ai.usage.output_cost")
_LANGFUSE_USAGE, _LANGFUSE_COST = "langfuse.observation.usage_details", "langfuse.observation.cost_details"
_VERCEL_METADATA = "ai.response.providerMetadata"
_PATHS = {
    **dict.fromkeys(_TIERS, "service_tier"),
    **dict.fromkeys(_CHARGES, "cost"),
    **dict.fromkeys(_ESTIMATES, "total_cost"),
    "gen_ai.usage.speed": "speed",
    **dict.fromkeys((*_COST_PARTS, _LANGFUSE_USAGE, _LANGFUSE_COST, _VERCEL_METADATA, OWN_ATTRIBUTE), ""),
}
# Vercel's names that are also ours, and yet do not always include their parts.
_VERCEL_NAMES = {"inputTokens": "input_tokens", "outputTokens": "output_tokens"}
_PROVIDERS = ("gen_ai.provider.name", "llm.provider", "gen_ai.system", "ai.model.provider", "llm.system")
_MODELS = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "ai.model.id")
# These count reasoning in their total alone.
_HIDES_REASONING = re.compile(r"gemini|grok|^x_?ai", re.IGNORECASE)


def usage_in_reply(reply: Json) -> Record:
    """A whole reply's usage as its provider spells it, with what the reply says elsewhere that bears on its price."""
    reply = as_dict(reply)
    holders = (reply, *(as_dict(reply.get(name)) for name in _WRAPPINGS))
    holder = next((each for each in holders if as_dict(first_of(each, *_HOLDERS))), None)
    if holder is None:
        # Ollama and Cohere have no object for it.
        bare = ("prompt_eval_count", "eval_count", "billed_units")
        return {name: each[name] for each in holders for name in bare if each.get(name) is not None}
    actions = [
        (item.get("type"), as_dict(item.get("action")).get("type", "search"))
        for item in as_records(holder.get("output"))
    ]
    groundings = (
        first_of(each, "groundingMetadata", "grounding_metadata") for each in as_records(reply.get("candidates"))
    )
    is_grounded = any(first_of(each, "webSearchQueries", "web_search_queries") for each in groundings)
    beside = {
        "service_tier": first_of(holder, "service_tier", "serviceTier"),
        "web_searches": actions.count(("web_search_call", "search")) or int(is_grounded),
        "storage_searches": actions.count(("file_search_call", "search")),
        "response_cost": first_of(reply.get("_hidden_params"), "response_cost"),
    }
    usage = first_of(holder, *_HOLDERS)
    return usage | {name: value for name, value in beside.items() if value and not usage.get(name)}


def take_from_attributes(attributes: Record, reply: Json = None) -> Usage:
    """What is read is taken out of `attributes`. The provider's own `reply` outranks an instrumentation's copy."""
    usage = _read_attributes(attributes, {})
    return corrected(usage, read_usage(usage_in_reply(reply))) if reply else usage


def usage_of(event: EventData) -> Usage:
    """A model call's usage. An earlier version left the figures that it did not know among a span's attributes."""
    usage = read_usage(event.get("usage"))
    attributes = event.get("attributes")
    if not isinstance(attributes, dict) or all(_path_of(name) is None for name in attributes):
        return usage
    stated = _read_attributes(attributes.copy(), {}).get("inputTokens")
    if stated is not None and stated > usage.get("inputTokens", stated) and _VERCEL_METADATA not in attributes:
        # They sum up more than this call.
        return usage
    known = {_VERCEL_NAMES.get(name, name): figure for name, figure in usage.items()}
    return filled_in(_read_attributes({"gen_ai.response.model": event.get("model")} | attributes, known), usage)


def provider_of(event: EventData) -> str:
    return as_str(event.get("provider") or first_of(event.get("attributes"), *_PROVIDERS))[:MAX_NAME_LENGTH]


@lru_cache(maxsize=4096)
def _path_of(attribute: str) -> str | None:
    """Its name within a usage; "" if it is read in a way of its own, and None if it is no part of one."""
    if attribute in _PATHS:
        return _PATHS[attribute]
    path = next((attribute.removeprefix(prefix) for prefix in _PREFIXES if attribute.startswith(prefix)), "")
    path = _VERCEL_NAMES.get(path, path)
    return path if path in names.FIGURE_NAMED else None


def _read_attributes(attributes: Record, known: Record) -> Usage:
    if not (paths := {name: path for name in attributes if (path := _path_of(name)) is not None}):
        return {}
    fields: Record = {}
    for name, path in paths.items():
        read = as_str if path in ("service_tier", "speed") else as_count if path in names.FIGURE_NAMED else as_dollars
        if path and read(attributes[name]) not in (None, ""):
            fields.setdefault(path, attributes.pop(name))
    hides_reasoning = any(_HIDES_REASONING.search(as_str(attributes.get(name))) for name in (*_MODELS, *_PROVIDERS))
    usage = read_fields(fields | known, follows_convention=True, hides_reasoning=hides_reasoning)
    return _with_objects(usage, attributes) if "" in paths.values() else usage


def _with_objects(usage: Usage, attributes: Record) -> Usage:
    """Adds what is given as JSON, or in parts."""
    for name in (_LANGFUSE_USAGE, OWN_ATTRIBUTE):
        if stated := read_usage(unpacked(attributes.get(name))):
            usage = corrected(usage, stated)
            del attributes[name]
    for metadata in as_records(list(as_dict(unpacked(attributes.get(_VERCEL_METADATA))).values())):
        usage = _with_metadata(usage, metadata)
    costs = as_dict(unpacked(attributes.get(_LANGFUSE_COST))) or {name: attributes.get(name) for name in _COST_PARTS}
    cost = as_dollars(costs.get("total")) or as_dollars(sum(as_dollars(part) or 0 for part in costs.values()))
    if cost:
        usage.setdefault("estimatedCostUsd", cost)
        for name in (_LANGFUSE_COST, *_COST_PARTS):
            attributes.pop(name, None)
    return usage


def _with_metadata(usage: Usage, metadata: Record) -> Usage:
    """Vercel's AI SDK keeps a provider's usage whole, or only the figures for which it had no name."""
    stated = read_usage(usage_in_reply(metadata))
    fields = paths_in(metadata)
    fields["cached_tokens"] = fields.get("cachedPromptTokens")
    loose = read_fields(fields, follows_convention=True)
    # On the span of a whole run, the metadata is that of its last call.
    if stated.get("outputTokens", 0) and usage.get("outputTokens", 0) > stated["outputTokens"]:
        return usage
    return filled_in(corrected(usage, stated), loose)
