"""Masks, and the secrets that they replace."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

MASK_START = b"[REDACTED:"
_MASK = re.compile(r"\[REDACTED:([a-z][a-z0-9-]{0,31})\]")
_MASK_BYTES = re.compile(_MASK.pattern.encode())


class Secret(NamedTuple):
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


def between_masks(text: str) -> list[str]:
    return _MASK.split(text)[::2]


def merged(secrets: list[Secret]) -> list[Secret]:
    """In order and without overlaps. Of two secrets on the same bytes, the one listed first names the kind."""
    result: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: (secret.start, -secret.end)):
        if not result or secret.start >= result[-1].end:
            result.append(secret)
        elif secret.end > result[-1].end or (secret.end == result[-1].end and not result[-1].sequel):
            result[-1] = result[-1]._replace(end=secret.end, sequel=secret.sequel)
    return result


def outside_masks(data: bytes, secrets: list[Secret]) -> Iterator[Secret]:
    """The parts of merged secrets that are not masks already."""
    existing = [match.span() for match in _MASK_BYTES.finditer(data)]
    ends = [end for _, end in existing]
    for secret in secrets:
        start = secret.start
        index = bisect_right(ends, start)
        while index < len(existing) and existing[index][0] < secret.end:
            if existing[index][0] > start:
                yield Secret(start, existing[index][0], secret.kind)
            start = existing[index][1]
            index += 1
        if start < secret.end:
            yield secret._replace(start=start)


def masked(data: bytes, secrets: list[Secret], found: Counter[str] | None, start: int = 0) -> str:
    """The text from `start` on, with merged secrets replaced by masks."""
    pieces = []
    position = start
    for secret in secrets:
        if secret.end > start:
            pieces += [data[position : secret.start], mask(secret.kind).encode()]
            position = secret.end
            if found is not None:
                found[secret.kind] += 1
    pieces.append(data[position:])
    # A project's pattern can cut a character in two with \C.
    return b"".join(pieces).decode(errors="replace")
