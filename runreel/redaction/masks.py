"""Masks, and the spans of text that they replace."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

MASK_START = b"[REDACTED:"
_MASK = re.compile(r"\[REDACTED:([a-z][a-z0-9-]{0,31})\]")
_MASK_BYTES = re.compile(_MASK.pattern.encode())


class Span(NamedTuple):
    """A secret's place, in bytes."""

    start: int
    end: int
    kind: str
    sequel: str = ""
    """If the secret may go on in a stream's next chunk, how to tell where it ends. Never holds any of the secret."""


def mask(kind: str) -> str:
    return f"[REDACTED:{kind}]"


def masks_in(text: str) -> Counter[str]:
    """The masks in a text, by kind."""
    return Counter(_MASK.findall(text))


def merged(spans: list[Span]) -> list[Span]:
    """In order and without overlaps. Of two spans on the same bytes, the one listed first names the kind."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not result or span.start >= result[-1].end:
            result.append(span)
        elif span.end > result[-1].end or (span.end == result[-1].end and not result[-1].sequel):
            result[-1] = result[-1]._replace(end=span.end, sequel=span.sequel)
    return result


def outside_masks(data: bytes, spans: list[Span]) -> Iterator[Span]:
    """The parts of merged spans that are not masks already."""
    existing = [match.span() for match in _MASK_BYTES.finditer(data)]
    ends = [end for _, end in existing]
    for span in spans:
        start = span.start
        index = bisect_right(ends, start)
        while index < len(existing) and existing[index][0] < span.end:
            if existing[index][0] > start:
                yield Span(start, existing[index][0], span.kind)
            start = existing[index][1]
            index += 1
        if start < span.end:
            yield span._replace(start=start)


def masked(data: bytes, spans: list[Span], found: Counter[str] | None, start: int = 0) -> str:
    """The text from `start` on, with merged spans replaced by masks."""
    pieces = []
    position = start
    for span in spans:
        if span.end > start:
            pieces += [data[position : span.start], mask(span.kind).encode()]
            position = span.end
            if found is not None:
                found[span.kind] += 1
    pieces.append(data[position:])
    # A project's pattern can cut a character in two with \C.
    return b"".join(pieces).decode(errors="replace")
