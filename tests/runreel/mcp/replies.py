"""Reads a tool's replies as an agent would."""

import json
import re

from runreel.mcp.replies import REPLY_BYTES

_REPLY = re.compile(
    r"[^<\n]+\n<recorded-data>\n([^<\n]+)\n</recorded-data>(?:\nTo read .*)?(?:\nFor the next [^{]+(.*))?"
)


def opened(text):
    """Its data, and the arguments for the next page. Every reply that a test reads must be small and fenced in."""
    assert len(text.encode()) <= REPLY_BYTES
    assert all(line.isprintable() for line in text.split("\n"))
    data, following = _REPLY.fullmatch(text).groups()
    return json.loads(data), following and json.loads(following)


def pages(ask, **arguments):
    while True:
        data, following = opened(ask(**arguments))
        yield data
        if not following:
            return
        arguments |= following


def restored(value, ask):
    """With all that was cut read back."""
    if isinstance(value, list):
        return [restored(item, ask) for item in value]
    if not isinstance(value, dict):
        return value
    if "cut" not in value:
        return {name: restored(item, ask) for name, item in value.items()}
    first, *_ = read = list(pages(ask, path=value["cut"]))
    if "text" in first:
        return "".join(page["text"] for page in read)
    if "json" in first:
        return json.loads("".join(page["json"] for page in read))
    return restored(first["value"] if "value" in first else [item for page in read for item in page["items"]], ask)
