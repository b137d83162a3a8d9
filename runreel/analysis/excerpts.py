"""A stretch of a text that may be too long to hold."""

import re
from collections.abc import Iterable

from runreel.schema.values import Record

_ENDING = 1500
_BEFORE_A_MATCH = 300
_LINES_KEPT = 4096


def excerpt_of(lines: Iterable[str], offset: int, limit: int, find: str = "") -> Record:
    """`limit` characters from `offset` on or, with `find`, from a little before its next match within a line.

    An error is usually at the end, so a stretch from the very start also has the `ending` that it stops short of.
    """
    wanted = re.compile(re.escape(find), re.IGNORECASE)
    start: int | None = None if find else offset
    found: int | None = None
    recent: list[str] = []
    text, length = "", 0
    for number, bare in enumerate(lines):
        line = f"\n{bare}" if number else bare
        if start is None and (match := wanted.search(line, min(max(offset - length, 0), len(line)))):
            found = length + match.start()
            start = max(found - min(_BEFORE_A_MATCH, limit // 4), 0)
            text = "".join(recent)[start - length :] if start < length else ""
        if start is not None and len(text) < limit and start < length + len(line):
            text += line[max(start - length, 0) :][: limit - len(text)]
        length += len(line)
        recent.append(line[-_ENDING:])
        if len(recent) > _LINES_KEPT:
            recent = ["".join(recent)[-_ENDING:]]
    start = length if start is None else min(start, length)
    excerpt: Record = {"text": text, "offset": start, "length": length}
    if find:
        return excerpt | {"found": found}
    left = min(length - len(text), _ENDING)
    return excerpt | {"ending": "".join(recent)[-left:]} if left and not offset else excerpt
