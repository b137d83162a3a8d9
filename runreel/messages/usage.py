"""What a model call used, from each provider's spelling to ours.

An event stores our figures beside the sender's fields, and reading that again gives the same figures.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Literal, TypedDict, cast, get_args

from runreel.messages import usage_names as names
from runreel.schema.events import MAX_NAME_LENGTH
from runreel.schema.values import Json, Record, as_count, as_dict, as_records, as_str, first_of


class Usage(TypedDict, total=False):
    """As an event holds it. A figure that was not reported is missing, and not 0."""

    # The whole prompt, cached part included.
    inputTokens: int
    # Reasoning included.
    outputTokens: int
    cacheReadTokens: int
    cacheWriteTokens: int
    # Parts of those four that can have a price of their own.
    cacheWrite1hTokens: int
    outputReasoningTokens: int
    outputCitationTokens: int
    inputAudioTokens: int
    inputImageTokens: int
    inputVideoTokens: int
    outputAudioTokens: int
    outputImageTokens: int
    outputVideoTokens: int
    cacheAudioReadTokens: int
    cacheImageReadTokens: int
    # Charged by the piece.
    webSearches: int
    storageSearches: int
    audioSeconds: int
    inputDocumentPages: int
    # What the sender's total has beyond its parts.
    unexplainedTokens: int
    # One of `_TIERS`, or "other". The standard tier and speed are left out.
    serviceTier: str
    speed: str
    # "us" if the call was kept to that region, which costs more.
    region: str
    # For the whole call: as its provider charged it, and as the sender's own library worked it out.
    costUsd: float
    estimatedCostUsd: float
    # The log has only the whole run's figures, which are on another call.
    countedElsewhere: bool
    # Work inside the call that its counts leave out. Each has its `model`, unless that is the call's own.
    innerCalls: list["Usage"]
    model: str


Figure = Literal["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"]
FIGURES: tuple[Figure, ...] = get_args(Figure)
COUNTS = tuple(name for name, kind in Usage.__annotations__.items() if kind is int)

_PLAIN, _OURS = frozenset(FIGURES), frozenset(COUNTS)
_TIERS = ("flex", "priority", "batch", "fast", "ultrafast")
_STANDARD = ("", "standard", "default", "auto", "demand", "unspecified")
_MOST_DOLLARS = 10**9
_TICKS_A_DOLLAR = 10**10
_PASSES_APART = ("advisor_message", "compaction")
_DEEPEST = 3
_BESIDE_OUTPUT = ("outputReasoningTokens", "outputCitationTokens")


def read_usage(usage: Json) -> Usage:
    if not isinstance(usage, dict):
        return {}
    if _is_plain(usage):
        return cast(Usage, usage.copy())
    # Cohere counts its own preamble too, and says apart what it charges for.
    fields = paths_in(as_dict(first_of(usage, "billed_units", "billedUnits")) or usage)
    counts = read_fields(fields, hides_reasoning="completion_tokens" in fields)
    if inner := _inner_calls(usage):
        counts["innerCalls"] = inner
    # Vercel's AI SDK keeps the provider's own usage under `raw`.
    return filled_in(counts, read_fields(paths_in(raw))) if (raw := as_dict(usage.get("raw"))) else counts


def _is_plain(usage: Record) -> bool:
    """Most are, and need no working out."""
    return (
        usage.keys() <= _PLAIN
        and all(type(count) is int and as_count(count) == count for count in usage.values())
        and usage.get("cacheReadTokens", 0) + usage.get("cacheWriteTokens", 0) <= usage.get("inputTokens", 0)
    )


def read_fields(fields: Record, follows_convention: bool = False, hides_reasoning: bool = False) -> Usage:
    """From dotted paths. In OpenTelemetry's convention, the input and the output include their parts.

    With `hides_reasoning`, what the total has beyond its parts is reasoning.
    """
    tally = _Tally(fields)
    tally.add_what_is_beside(follows_convention)
    tally.account_for_total(hides_reasoning)
    usage: Record = {name: count for name, count in tally.counts.items() if name in (_OURS if count else _PLAIN)}
    if tier := _tier_in(fields):
        usage["serviceTier"] = tier
    if fields.get("speed") == "fast":
        usage["speed"] = "fast"
    if first_of(fields, "region", "inference_geo") == "us":
        usage["region"] = "us"
    if fields.get("countedElsewhere") is True:
        usage["countedElsewhere"] = True
    if (charge := _charge_in(fields)) is not None:
        usage["costUsd"] = charge
    if estimate := as_dollars(first_of(fields, *names.ESTIMATE_NAMES)):
        usage["estimatedCostUsd"] = estimate
    return cast(Usage, usage)


def filled_in(usage: Usage, more: Usage) -> Usage:
    """`usage`, with what only `more` knows of the same call. An input that cannot hold the cache left it out."""
    filled: Record = {**more, **usage}
    cached = filled.get("cacheReadTokens", 0) + filled.get("cacheWriteTokens", 0)
    if cached > filled.get("inputTokens", cached):
        filled["inputTokens"] += cached
    return cast(Usage, filled)


def counts_in(usage: Usage) -> dict[str, int]:
    """The figures that can be added up."""
    return {name: cast(int, count) for name, count in usage.items() if name in _OURS}


def with_models_masked(usage: Usage, mask: Callable[[str], str]) -> Usage:
    """The names of models are the only recorded text in a usage."""
    if "innerCalls" not in usage:
        return usage
    inner = [each | {"model": mask(each["model"])} if "model" in each else each for each in usage["innerCalls"]]
    return usage | {"innerCalls": inner}


def paths_in(record: Record, prefix: str = "", depth: int = 1) -> Record:
    fields: Record = {}
    for name, value in record.items():
        if isinstance(value, dict):
            fields |= paths_in(value, f"{prefix}{name}.", depth + 1) if depth < _DEEPEST else {}
        elif isinstance(value, list):
            # Gemini lists tokens by medium, and Bedrock by how long they are cached.
            for item in as_records(value):
                kind = as_str(first_of(item, "modality", "ttl")).rpartition(".")[2].lower()
                fields[f"{prefix}{name}.{kind}"] = first_of(item, "tokenCount", "token_count", "tokens", "inputTokens")
        else:
            fields[f"{prefix}{name}"] = value
    return fields


class _Tally:
    """One usage's counts, while it is worked out which of them include which."""

    def __init__(self, fields: Record) -> None:
        found = sorted(
            # A part that one name gives as 0 is often under another.
            (not count, *names.FIGURE_NAMED[name], name, count)
            for name in fields.keys() & names.FIGURE_NAMED.keys()
            if (count := as_count(fields[name])) is not None
        )[::-1]
        self.counts: dict[str, int] = {figure: count for _, figure, _, _, count in found}
        self._names = {figure: name for _, figure, _, name, _ in found}
        self._fields = fields
        self._ours = {name: count for name in _OURS & fields.keys() if (count := as_count(fields[name])) is not None}
        for name, count in self._ours.items():
            if name not in self.counts or (count and name not in ("inputTokens", "outputTokens")):
                self.counts[name] = count
        if written := self._sum("cacheWrite5mTokens", "cacheWrite1hTokens"):
            self.counts["cacheWriteTokens"] = max(written, self._sum("cacheWriteTokens"))
        # Gemini gives no count for a reply that was all thought.
        if "outputTokens" not in self.counts and (thought := self._sum(*_BESIDE_OUTPUT)):
            self.counts["outputTokens"] = thought
            self._ours |= {name: self._sum(name) for name in ("outputTokens", *_BESIDE_OUTPUT)}

    def _sum(self, *figures: str) -> int:
        return sum(self.counts.get(figure, 0) for figure in figures)

    def add_what_is_beside(self, follows_convention: bool) -> None:
        """The sender's total says whether the cache and the reasoning are inside. Failing that, the spelling does."""
        sent_name = self._names.get("inputTokens", "inputTokens")
        sent, received = self._sum("inputTokens"), self._sum("outputTokens")
        if "inputTokens" in self._names:
            sent += self._sum("toolTokens")
        cached = self._sum("cacheReadTokens", "cacheWriteTokens")
        reasoning = self._sum(*_BESIDE_OUTPUT)
        beside_sent, beside_received = cached, reasoning
        # No two of Langfuse's figures overlap.
        if sent_name == "input":
            beside_sent += self._sum("inputAudioTokens", "inputImageTokens")
        if self._names.get("outputTokens") == "output":
            beside_received += self._sum("outputAudioTokens", "outputImageTokens")
        usually = (
            not follows_convention and not names.CACHE_BESIDE.get(sent_name, frozenset()).isdisjoint(self._fields),
            not follows_convention and self._names.get("outputReasoningTokens") in names.REASONING_BESIDE,
        )
        is_cache_beside, is_reasoning_beside = next(
            (
                guess
                for guess in (usually, *product((False, True), repeat=2))
                if sent + guess[0] * beside_sent + received + guess[1] * beside_received == self._sum("totalTokens")
            ),
            usually,
        )
        # Perplexity's total leaves out what it charges beside the output.
        is_reasoning_beside |= "citation_tokens" in self._fields
        if not is_cache_beside and sent_name == "prompt_tokens" and self._sum("cacheReadTokens") <= sent < cached:
            # LiteLLM used to count what was read from the cache, and not what was written to it.
            sent += self._sum("cacheWriteTokens")
        self._settle("inputTokens", sent, beside_sent * is_cache_beside, cached, "cacheReadTokens", "cacheWriteTokens")
        self._settle("outputTokens", received, beside_received * is_reasoning_beside, reasoning, *_BESIDE_OUTPUT)

    def _settle(self, figure: str, count: int, beside: int, inside: int, *parts: str) -> None:
        """`inside` is the sum of the `parts`, which the figure must hold."""
        if figure not in self.counts:
            return
        ours, theirs = self._ours.get(figure), self.counts.get(figure, 0)
        if figure not in self._names:
            # Bedrock and Vercel share our name. Once a part has our name too, the figure includes it.
            is_settled = not self._ours.keys().isdisjoint(parts)
        else:
            # An earlier version wrote the provider's figure under our name, at most with the cache added.
            is_settled = ours not in (theirs, theirs + inside * (figure == "inputTokens")) and (ours or 0) >= inside
        count = ours if ours is not None and is_settled else count + beside
        self.counts[figure] = as_count(count + inside * (inside > count)) or 0

    def account_for_total(self, hides_reasoning: bool) -> None:
        rest = self._sum("totalTokens") - self._sum("inputTokens", "outputTokens")
        if rest <= 0 or "unexplainedTokens" in self._ours:
            return
        if "outputTokens" not in self.counts and "inputTokens" in self.counts:
            self.counts["outputTokens"] = rest
        elif hides_reasoning and "inputTokens" in self.counts and not self._sum("outputReasoningTokens"):
            self.counts["outputReasoningTokens"] = rest
            self.counts["outputTokens"] += rest
        else:
            self.counts["unexplainedTokens"] = rest


def _tier_in(fields: Record) -> str:
    """One of our own words, since a link that hides things still shows it."""
    named = as_str(fields.get("serviceTier") or first_of(fields, *names.TIER_NAMES)).rpartition("_")[2].lower()
    if named not in _STANDARD:
        return named if named in _TIERS else "other"
    # LangChain names a count for it.
    return next((tier for tier in ("flex", "priority") if f"input_token_details.{tier}" in fields), "")


def as_dollars(value: Json) -> float | None:
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    return float(value) if type(value) in (int, float) and 0 <= value < _MOST_DOLLARS else None


def _charge_in(fields: Record) -> float | None:
    ours, charged = as_dollars(fields.get("costUsd")), as_dollars(first_of(fields, *names.CHARGE_NAMES))
    if ours is not None:
        return ours
    if fields.get("is_byok") is True:
        # With the user's own key, OpenRouter's figure is only its fee.
        upstream = as_dollars(fields.get("cost_details.upstream_inference_cost"))
        return None if upstream is None else as_dollars(upstream + (charged or 0))
    if charged is not None:
        return charged
    ticks = as_count(fields.get("cost_in_usd_ticks"))
    return as_dollars(ticks / _TICKS_A_DOLLAR) if ticks else None


def _inner_calls(usage: Record) -> list[Usage]:
    """Anthropic's counts leave out an advisor's passes, a compaction, and a reply that was given up for a fallback."""
    passes = as_records(usage.get("iterations"))
    served = next((each.get("model") for each in passes if each.get("type") == "fallback_message"), None)
    passes = [
        each
        for each in passes
        if each.get("type") in _PASSES_APART
        or (served and each.get("model") not in (served, None) and each.get("output_tokens"))
    ]
    inner: list[Usage] = []
    for each in as_records(usage.get("innerCalls")) or passes:
        if counts := counts_in(read_fields(paths_in(each))):
            model = as_str(each.get("model"))[:MAX_NAME_LENGTH]
            inner.append(cast(Usage, {**counts, "model": model} if model else counts))
    return inner
