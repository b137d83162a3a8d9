"""Private keys in PEM and PGP armour, however their lines are wrapped, escaped, numbered or cut off."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runreel.redaction.engine import Regex
from runreel.redaction.masks import MASK_START, Secret
from runreel.redaction.shapes import looks_random

KIND = "private-key"
SEQUEL = "key"
_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_FOOTER = re.compile(rf"-{{4,5}} ?END {_LABEL}".encode())
_RUN_OR_DASHES = re.compile(rb"[A-Za-z0-9+/=]++|-++")
_LAST_LINE = re.compile(rb"(?:\s|\\++[nr])++[A-Za-z0-9+/]++=*+(?=[\r\n\\\"']|$)")
_SHORTEST_LINE = 20
_EAGER_LINE = 8
# Between two lines there may be a line number, quotes or a log prefix; before the first, also headers.
_LONGEST_GAP = 100
_LONGEST_PREAMBLE = 160
_LONGEST_KEY = 32_768


class _Progress(NamedTuple):
    """How far into a key a stream is, in counts alone."""

    length: int = 0
    gap: int = 0
    """Bytes since the last full line."""
    run: int = 0
    """The length of the line that the chunk ended in, or -1 if it ended in a dash."""

    @property
    def sequel(self) -> str:
        return f"{SEQUEL} {self.length} {self.gap} {self.run}"


class PrivateKeys:
    def __init__(self) -> None:
        self._header = Regex(f"-{{4,5}} ?BEGIN {_LABEL}")
        self.triggers: tuple[str, ...] = (self._header.pattern,)

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        position = 0
        while match := self._header.compiled.search(data, position):
            position = match.end()
            first_line = _first_line(data, position, unfinished)
            if first_line is not None:
                position, sequel = _key_end(data, first_line, _Progress(), unfinished)
                yield Secret(match.start(), position, KIND, sequel)


def rest_of_key(data: bytes, counts: list[int]) -> tuple[int, str]:
    """How much of a chunk belongs to a key that began earlier, and the next sequel if the key is still not over."""
    return _key_end(data, 0, _Progress(*counts), unfinished=True)


def _first_line(data: bytes, start: int, unfinished: bool) -> int | None:
    """Where the key material begins. Code and prose that only mention the header have none."""
    for match in _RUN_OR_DASHES.finditer(data, start, start + _LONGEST_PREAMBLE + _SHORTEST_LINE):
        run = match[0]
        if run.startswith(b"--") or data.startswith(MASK_START, match.start() - 1):
            return None
        shortest = _EAGER_LINE if unfinished and match.end() == len(data) else _SHORTEST_LINE
        if len(run) >= shortest and (len(run) >= 2 * _SHORTEST_LINE or looks_random(run) or run.startswith(b"MI")):
            return match.start()
    return None


def _key_end(data: bytes, start: int, progress: _Progress, unfinished: bool) -> tuple[int, str]:
    line_end = start - progress.gap
    limit = start + _LONGEST_KEY - progress.length
    run = 0 if start < len(data) else progress.run
    for match in _RUN_OR_DASHES.finditer(data, start, limit):
        if match.start() - line_end > _LONGEST_GAP + _SHORTEST_LINE:
            break
        carried = progress.run if match.start() == start else 0
        if match[0].startswith(b"-"):
            if len(match[0]) > 1 or carried < 0:
                footer = _FOOTER.search(data, match.start(), match.start() + 64)
                return (footer.end() if footer else match.start()), ""
            run = -1
        else:
            run = len(match[0]) + max(carried, 0)
            if run >= _SHORTEST_LINE:
                line_end = match.end()
        if match.end() < len(data):
            run = 0
    gap = len(data) - line_end
    if unfinished and gap - max(run, 0) <= _LONGEST_GAP and len(data) < limit:
        return len(data), _Progress(progress.length + len(data) - start, gap, run).sequel
    last_line = _LAST_LINE.match(data, line_end) if line_end > start else None
    is_key_material = last_line and (last_line[0].endswith(b"=") or looks_random(last_line[0]))
    return (last_line.end() if last_line and is_key_material else max(line_end, start)), ""
