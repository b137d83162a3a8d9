"""Estimates what a model call cost, offline, from genai-prices."""

import math
from functools import lru_cache

from runreel.schema.timestamps import to_datetime

# Tokens: fresh input, output, read from the cache, written to it.
Tokens = tuple[int, ...]

# Off-peak prices begin and end on a half hour.
_PRICE_PERIOD_MS = 1_800_000
_PROBE = 1000
# Input sizes below which a price list has no tier, the largest first.
_FLAT_BELOW = (10_000_000, 200_000, 128_000, 32_000)


def list_price(name: str, time: int, sent: int, received: int, read: int, written: int) -> float | None:
    """US dollars for these tokens at that time; None if the model is unknown. `sent` includes the cache's."""
    tokens = (max(0, sent - read - written), received, read, written)
    # Gateways put a route before the model's name, as in `openrouter/anthropic/claude-…`.
    model, period = name.rpartition("/")[2], time // _PRICE_PERIOD_MS
    if (flat := _flat_rates(model, period)) is None:
        return None
    rates, limit = flat
    return _at_rates(rates, tokens) if sum(tokens) < limit else _looked_up(model, period, tokens)


def _at_rates(rates: tuple[float, ...], tokens: Tokens) -> float:
    return sum(rate * count for rate, count in zip(rates, tokens, strict=True))


@lru_cache(maxsize=1024)
def _flat_rates(model: str, period: int) -> tuple[tuple[float, ...], int] | None:
    """A price for each kind of token, and the size up to which they hold. A look-up is slower than an insert."""
    probes = [_looked_up(model, period, tuple(_PROBE * (at == kind) for at in range(4))) for kind in range(4)]
    if None in probes:
        return None
    rates = tuple((price or 0) / _PROBE for price in probes)
    for limit in _FLAT_BELOW:
        tokens = (limit - 4, 1, 1, 1)
        if math.isclose(_at_rates(rates, tokens), _looked_up(model, period, tokens) or 0):
            return rates, limit
    return rates, 0


def _looked_up(model: str, period: int, tokens: Tokens) -> float | None:
    # The price list takes a second and 30 MB to load, so a server that sees no model call never does.
    from genai_prices import Usage, calc_price

    fresh, output, read, written = tokens
    usage = Usage(
        input_tokens=fresh + read + written, output_tokens=output, cache_read_tokens=read, cache_write_tokens=written
    )
    try:
        return float(
            calc_price(usage, model, genai_request_timestamp=to_datetime(period * _PRICE_PERIOD_MS)).total_price
        )
    except (LookupError, ValueError):
        return None
