"""Finds a model's prices in genai-prices, offline, under any of the names that gateways and clouds give it."""

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from importlib.util import find_spec
from typing import NamedTuple

from runreel.schema.timestamps import to_datetime

# By the price list's key, such as `input_mtok`.
Prices = tuple[tuple[str, Decimal], ...]

# Off-peak prices begin and end on a half hour.
_PERIOD_MS = 1_800_000
_BEDROCK_ID = re.compile(r"(?:[a-z-]+\.)?[a-z][a-z0-9]*\.[a-z]")
# A model that runs on the user's own machine does not cost what its maker charges.
_LOCAL_HOST = re.compile(r"(?:ollama|(?:hosted_)?vllm|lm_?studio|llama[._-]?cpp|sglang)(?![a-z])")
_LOCAL_TAG = re.compile(r":(?:latest|[\d.]+b)\b")
# As Pydantic AI and LangChain name a model. A fine-tuned model's name and an ARN only look so.
_HOST_AND_COLON = re.compile(r"^(?!ft:|arn:)([a-z_-]+):(?!latest$|free$)(?=[a-z])")
# The list knows these makers' models by name only in part.
_LAST_RESORTS = ("openai", "perplexity")


class Terms(NamedTuple):
    """On which a call was served. Each is "" if standard."""

    tier: str
    speed: str
    region: str


class Listing(NamedTuple):
    # The input size above which each set of prices holds, the largest first.
    by_size: tuple[tuple[int, Prices], ...]
    # False if these are the standard prices, for want of any for the call's terms.
    is_exact: bool = True

    def prices_for(self, input_tokens: int) -> Prices:
        return next(prices for size, prices in self.by_size if input_tokens > size)


def listing_of(model: str, provider: str, time: int, terms: Terms) -> Listing | None:
    return _listing(model, provider, time // _PERIOD_MS, terms)


def routed(model: str) -> str:
    """In lower case, with a slash after each host."""
    return _HOST_AND_COLON.sub(r"\1/", model.strip().lower())


@lru_cache(maxsize=1024)
def _listing(model: str, provider: str, period: int, terms: Terms) -> Listing | None:
    if (found := _find(routed(model), provider.lower())) is None:
        return None
    from genai_prices import Usage, calc_price
    from genai_prices.types import StartDateConstraint, TieredPrices, calc_unit_price

    time = to_datetime(period * _PERIOD_MS)
    listed = calc_price(Usage(), found[0], provider_id=found[1], genai_request_timestamp=time)

    def look_up(when: datetime, **context: str) -> dict[str, Decimal | TieredPrices]:
        priced = listed.model.calc_price(Usage(), listed.provider, genai_request_timestamp=when, price_context=context)
        return {key: price for key, price in vars(priced.model_price).items() if price is not None}

    def has_prices(when: datetime) -> bool:
        return all(look_up(when, **{key: value}) != look_up(when) for key, value in context.items())

    tier = {"processing" if terms.tier == "batch" else "service_tier": terms.tier}
    context = tier | {"speed": terms.speed, "inference_geo": terms.region}
    context = {key: value for key, value in context.items() if value}
    # The list dates a tier's price from when it took it in. That holds earlier too, if the standard price was the same.
    constraints = (variant.constraint for variant in listed.model.price_variants or () if context)
    days = sorted({each.start_date for each in constraints if isinstance(each, StartDateConstraint)})
    later = (datetime.combine(day, time.timetz()) for day in days if day > time.date())
    exact = next((when for when in (time, *later) if has_prices(when) and look_up(when) == look_up(time)), None)
    prices = look_up(exact or time, **context)
    sizes = {step.start for price in prices.values() if isinstance(price, TieredPrices) for step in price.tiers}
    by_size = tuple(
        (size, tuple((key, calc_unit_price(price, 1, size + 1, 1)) for key, price in prices.items()))
        for size in sorted({-1, *sizes}, reverse=True)
    )
    return Listing(by_size, exact is not None)


@lru_cache(maxsize=1024)
def _find(model: str, provider: str) -> tuple[str, str | None] | None:
    # The recorder's own package goes without the list.
    if not model or not find_spec("genai_prices"):
        return None
    # It takes a second and 30 MB to load, so a server that sees no model call never does.
    from genai_prices import Usage, calc_price

    for name, host in _names_to_try(model, provider):
        try:
            calc_price(Usage(), name, provider_id=host)
        except LookupError:
            continue
        return name, host
    return None


def _names_to_try(model: str, provider: str) -> Iterator[tuple[str, str | None]]:
    """The host that served the call comes first, and the model's maker last."""
    if _LOCAL_HOST.match(provider) or _LOCAL_HOST.match(model):
        return
    # Gateways put a route before the name, as in `openrouter/anthropic/claude-…`, and Bedrock an ARN.
    *route, name = model.split("/")
    for at, host in enumerate((provider, *route)):
        for spelling in dict.fromkeys((host, host.replace("_", "-"), re.split(r"[._]", host)[0])) if host else ():
            if model.endswith(":free"):
                yield "/".join([*route[at:], name]), "openrouter"
            yield "/".join([*route[at:], name]), spelling
    if _BEDROCK_ID.match(name):
        yield name, "aws"
    if not _LOCAL_TAG.search(name):
        # Some hosts' own names are paths, as in `accounts/fireworks/models/…`.
        yield from (("/".join([*route[at:], name]), None) for at in range(len(route)))
        yield from ((name, host) for host in (None, *_LAST_RESORTS))
