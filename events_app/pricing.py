"""Estimates what a model call cost, offline, from genai-prices."""

from runreel.steps import Call
from runreel.timestamps import to_datetime


def cost_of(call: Call) -> float | None:
    """US dollars; None if the model or the token counts are unknown."""
    if not call.name or (call.input_tokens is None and call.output_tokens is None):
        return None
    # The price list takes a second and 30 MB to load, so a server that sees no model call never does.
    from genai_prices import Usage, calc_price

    cached = (call.cache_read_tokens or 0) + (call.cache_write_tokens or 0)
    usage = Usage(
        input_tokens=max(call.input_tokens or 0, cached),
        output_tokens=call.output_tokens,
        cache_read_tokens=call.cache_read_tokens,
        cache_write_tokens=call.cache_write_tokens,
    )
    try:
        # Gateways put a route before the model's name, as in `openrouter/anthropic/claude-…`.
        price = calc_price(usage, call.name.rpartition("/")[2], genai_request_timestamp=to_datetime(call.started))
    except (LookupError, ValueError):
        return None
    return float(price.total_price)
