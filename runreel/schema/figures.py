"""Counts, costs and durations as people read them."""

from runreel.schema.values import Json, as_count


def format_count(number: Json) -> str:
    count = as_count(number)
    if count is None:
        return "–"
    units = (("B", 10**9), ("M", 10**6), ("k", 1000))
    unit, size = next(((unit, size) for unit, size in units if count >= size), ("", 1))
    return f"{count / size:.1f}".removesuffix(".0") + unit


def format_dollars(cost: float | None, is_partial: bool = False) -> str:
    if cost is None:
        return "–"
    # As the API does, so that every page rounds a half cent the same way. Sums also drift to just below 0.
    cost = round(cost, 6) or 0
    return (f"${cost:,.2f}" if cost >= 0.1 else f"${cost:.4f}") + " (partial)" * is_partial


def format_duration(ms: float) -> str:
    if ms < 1000:
        return f"{round(ms)} ms"
    if ms < 59_950:
        return f"{ms / 1000:.1f} s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
