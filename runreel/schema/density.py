"""Counts the values in JSON text without building them: three bytes of `{},` become seventy of Python objects."""

from runreel.errors import LimitExceeded

_BLOCK = 2**20


def has_more_values(data: bytes, limit: int) -> bool:
    """By its commas, or its opening brackets if those are more."""
    if len(data) <= limit or max(data.count(b","), data.count(b"{") + data.count(b"[")) <= limit:
        return False
    commas = brackets = start = 0
    is_in_string = False
    while start < len(data) and max(commas, brackets) <= limit:
        block = data[start : start + _BLOCK].replace(b"\\\\", b"")
        # A block that ends in a lone backslash takes the escaped character with it.
        start += _BLOCK + block.endswith(b"\\")
        parts = block.replace(b'\\"', b"").split(b'"')
        outside = b"".join(parts[is_in_string::2])
        commas, brackets = commas + outside.count(b","), brackets + outside.count(b"{") + outside.count(b"[")
        is_in_string ^= len(parts) % 2 == 0
    return max(commas, brackets) > limit


def check_values(data: bytes, limit: int, setting: str = "") -> None:
    if has_more_values(data, limit):
        raise LimitExceeded(f"The JSON holds more than the limit of {limit:,} values{setting and f' ({setting})'}.")
