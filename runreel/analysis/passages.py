"""What an event or a stream says, as one text to search."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from runreel.analysis.text import current_revisions
from runreel.schema import blobrefs
from runreel.schema.ansi import moves_cursor, on_screen, without_escape_codes
from runreel.schema.events import FIGURES, IDENTIFIERS, EventData, pieces_of, plain, position
from runreel.schema.values import Json, unpacked

_DATA_URI = re.compile(r"data:[\w.+/;=-]{0,200};base64,[A-Za-z0-9+/=]*")
_NOT_WORDS = {*IDENTIFIERS, *FIGURES, "type", "sender", "status", "sourceType", "longValues", "messages", "usage"}
_NOT_WORDS |= {"span", "spanId", "traceId"}
_OVERLAP = 600


class Passage(NamedTuple):
    text: str
    # Its events, and where in the text each ends.
    seqs: list[int]
    ends: list[int]

    def seq_at(self, end: int) -> int:
        """The event with which the text up to here is complete."""
        return self.seqs[min(bisect_left(self.ends, end), len(self.seqs) - 1)]


def event_text(event: EventData) -> str:
    """What was said, run and returned, with numbers as text. Fields come in one order on every database."""
    fields = plain(event)
    text = "\n".join(_texts_in([fields[name] for name in sorted(fields.keys() - _NOT_WORDS)]))
    if ";base64," in text:
        text = _DATA_URI.sub("", text)
    return blobrefs.PATTERN.sub("", text) if "blob:" in text else text


def _texts_in(value: Json) -> list[str]:
    texts, waiting = [], [value]
    while waiting:
        item = waiting.pop()
        # Arguments often come as a string of JSON, with other scripts escaped.
        if isinstance(item := unpacked(item) if isinstance(item, str) and "\\" in item else item, str):
            texts.append(item)
        elif isinstance(item, dict):
            waiting += reversed(item.values())
        elif isinstance(item, list):
            waiting += reversed(item)
        elif type(item) in (int, float):
            texts.append(str(item))
    return texts


def event_passage(event: EventData) -> Passage:
    return Passage(text := event_text(event), [event["seq"]], [len(text)])


def stream_passage(chunks: Iterable[EventData]) -> Passage:
    """One row's chunks, joined in replay order. A message's thinking follows its words."""
    by_field = defaultdict(list)
    for event in current_revisions(sorted(chunks, key=position)):
        for _, holder, field in pieces_of(event):
            by_field[field].append((event["seq"], holder[field]))
    parts = [part for _, pieces in sorted(by_field.items()) for part in (*pieces, (pieces[-1][0], "\n"))][:-1]
    texts = [text for _, text in parts]
    return Passage("".join(texts), [seq for seq, _ in parts], list(accumulate(map(len, texts))))


def readable(text: str) -> str:
    """Without control codes: each frame that was shown on the way, and then the screen that they left."""
    frames = without_escape_codes(text)
    return f"{frames}\n{on_screen(text)}" if moves_cursor(text) else frames


def tail_of(chunks: Sequence[EventData]) -> int:
    """Where the last chunks begin that hold more than the longest phrase which can be asked for."""
    start, length = len(chunks), 0
    while start and length < _OVERLAP and len(chunks) - start < _OVERLAP:
        start -= 1
        length += sum(len(holder[field]) for _, holder, field in pieces_of(chunks[start]))
    return start
