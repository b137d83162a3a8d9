"""What a model call cost: its provider's charge, or else an admin's price, the sender's estimate or the list price."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, cast

from runreel.messages.price_list import Listing, Prices, Terms, listing_of, routed
from runreel.messages.usage import COUNTS, Usage

# By a model's name in lower case. One that ends in `*` stands for every name that begins so.
OwnPrices = Mapping[str, Prices]

REPORTED, OWN_PRICE, SENDERS_ESTIMATE, LIST_PRICE = "reported", "ownPrice", "sendersEstimate", "listPrice"
# Why a cost is partial.
NO_MODEL_PRICE, NO_TOKENS, NO_UNIT_PRICE, NO_TIER_PRICE = "model", "tokens", "unit", "tier"

# Each count, and the price list's name for it.
_UNITS = {name: re.sub(r"[A-Z1]", r"_\g<0>", name).lower() for name in COUNTS if name != "unexplainedTokens"}
_BY_THE_PIECE = frozenset(name for name in _UNITS if not name.endswith("Tokens"))
# Each part of a count, after any that it is a part of.
_WHOLES = {
    **dict.fromkeys(("cacheReadTokens", "cacheWriteTokens"), "inputTokens"),
    **{name: "inputTokens" for name in _UNITS if re.fullmatch(r"input\w+Tokens", name)},
    **{name: "outputTokens" for name in _UNITS if re.fullmatch(r"output\w+Tokens", name)},
    "cacheWrite1hTokens": "cacheWriteTokens",
    "cacheAudioReadTokens": "inputAudioTokens",
    "cacheImageReadTokens": "inputImageTokens",
}
# A usage in which any one count can grow by one.
_ROOMY = {name: 10**6 if name not in _WHOLES else 100 if _WHOLES[name] in _WHOLES else 10**4 for name in _UNITS}


class Cost(NamedTuple):
    # None if nothing of it is known.
    dollars: float | None
    source: str | None = None
    # What it leaves out; "" if it is whole.
    lacks: str = ""


def own_price(sent: Decimal | None, received: Decimal | None, read: Decimal | None, written: Decimal | None) -> Prices:
    """In dollars for a million tokens. A write costs the same however long it is cached."""
    keys = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
    written = sent if written is None else written
    prices = zip(keys, (sent, received, read, written, written), strict=True)
    return tuple((key, price) for key, price in prices if price is not None)


def cost_of_usage(usage: Usage, model: str, provider: str, time: int, own: OwnPrices) -> Cost:
    """Of a whole call, with the calls inside it."""
    if "costUsd" in usage:
        return Cost(usage["costUsd"], REPORTED)
    if "estimatedCostUsd" in usage and not (_own_listing(model, own) and usage.get("inputTokens")):
        return Cost(usage["estimatedCostUsd"], SENDERS_ESTIMATE)
    cost = _estimate(usage, model, provider, time, own)
    if "innerCalls" not in usage:
        return cost
    costs = [cost, *inner_costs(usage, model, provider, time, own)]
    known = [each for each in costs if each.dollars is not None]
    lacks = next((each.lacks for each in costs if each.lacks), "")
    return Cost(sum(each.dollars or 0 for each in known), known[0].source, lacks) if known else cost


def inner_costs(usage: Usage, model: str, provider: str, time: int, own: OwnPrices) -> list[Cost]:
    tier: Usage = {"serviceTier": "batch"} if usage.get("serviceTier") == "batch" else {}
    return [
        _estimate(inner | tier, inner.get("model", model), provider, time, own) for inner in usage.get("innerCalls", ())
    ]


def _estimate(usage: Usage, model: str, provider: str, time: int, own: OwnPrices) -> Cost:
    counts = {name: count for name, count in cast(dict[str, int], usage).items() if name in _UNITS and count}
    if not counts:
        return Cost(None, lacks="" if usage.get("countedElsewhere") else NO_TOKENS)
    listing = _own_listing(model, own)
    source = OWN_PRICE if listing else LIST_PRICE
    terms = Terms(usage.get("serviceTier", ""), usage.get("speed", ""), usage.get("region", ""))
    listing = listing or listing_of(model, provider, time, terms)
    if listing is None:
        return Cost(None, lacks=NO_MODEL_PRICE)
    rates = _rates(listing.prices_for(counts.get("inputTokens", 0)))
    _fit_parts(counts)
    dollars = rates.per_call + sum(rates[name] * count for name, count in counts.items())
    return Cost(max(dollars, 0), source, rates.lacks(usage) or ("" if listing.is_exact else NO_TIER_PRICE))


def _own_listing(model: str, own: OwnPrices) -> Listing | None:
    """The name in full or without its route; failing that, the longest beginning."""
    if not own:
        return None
    names = (model.lower(), routed(model).rpartition("/")[2])
    stems = (key for key in own if key.endswith("*") and any(name.startswith(key[:-1]) for name in names))
    key = next((name for name in names if name in own), None) or max(stems, key=len, default=None)
    return None if key is None else Listing(((-1, own[key]),))


def _fit_parts(counts: dict[str, int]) -> None:
    """No part is larger than its whole, and a medium that the fresh input has no room for was read from the cache."""
    if counts.keys() <= {"inputTokens", "outputTokens"}:
        return
    cached = counts.get("cacheReadTokens", 0) + counts.get("cacheWriteTokens", 0)
    counts["inputTokens"] = max(counts.get("inputTokens", 0), cached)
    for part, whole in _WHOLES.items():
        if part in counts:
            counts[part] = min(counts[part], counts.get(whole, 0))
    for medium in ("Audio", "Image"):
        beyond = counts.get(f"input{medium}Tokens", 0) - (counts["inputTokens"] - cached)
        if beyond > counts.get(f"cache{medium}ReadTokens", 0):
            counts[f"cache{medium}ReadTokens"] = min(beyond, counts.get("cacheReadTokens", 0))


class _Rates(dict[str, float]):
    """What one more of each count costs. The price list is asked once for each, since it takes a millisecond."""

    def __init__(self, prices: Prices) -> None:
        from genai_prices.types import ModelPrice

        self._prices, self._keys = ModelPrice(**dict(prices)), {key for key, _ in prices}
        self.per_call = float(self._price_of({}))

    def __missing__(self, name: str) -> float:
        self[name] = float(self._price_of(_ROOMY | {name: _ROOMY[name] + 1}) - self._price_of(_ROOMY))
        return self[name]

    def _price_of(self, counts: dict[str, int]) -> Decimal:
        from genai_prices import Usage as Counted

        units = {_UNITS[name]: count for name, count in counts.items()}
        counted = Counted(**units, input_audio_seconds=units.get("audio_seconds"))
        return self._prices.calc_price(counted)["total_price"]

    def lacks(self, usage: Usage) -> str:
        if not self._keys:
            # The model is free.
            return ""
        pieces = _BY_THE_PIECE & usage.keys()
        sides = [side for side in ("input", "output") if f"{side}_mtok" in self._keys]
        if "unexplainedTokens" in usage or any(f"{side}Tokens" not in usage for side in sides):
            return NO_TOKENS
        lacks_hour = "cacheWrite1hTokens" in usage and "cache_write_1h_mtok" not in self._keys
        return NO_UNIT_PRICE if lacks_hour or not (sides or pieces) or not all(self[name] for name in pieces) else ""


_rates = lru_cache(maxsize=1024)(_Rates)
