"""The words of an event, and finding them in one session."""

import re

from django.db.models import Q, TextField
from django.db.models.functions import Cast

from events_app.reading.replay import Replay
from runreel.schema import blobrefs
from runreel.schema.ansi import without_escape_codes
from runreel.schema.events import IDENTIFIERS, EventData, plain
from runreel.schema.values import strings_in, unpacked

MAX_HITS = 500
_DATA_URI = re.compile(r"data:[\w.+/;=-]{0,200};base64,[A-Za-z0-9+/=]*")
_NOT_WORDS = {*IDENTIFIERS, "type", "sender", "status", "sourceType", "longValues", "messages"}
_NOT_WORDS |= {"span", "spanId", "traceId"}


def searchable_text(event: EventData) -> str:
    """What was said, run and returned. Fields come in one order on every database."""
    parts: list[str] = []
    for text in strings_in([plain(event)[name] for name in sorted(event.keys() - _NOT_WORDS)]):
        # Arguments often come as a string of JSON, with other scripts escaped.
        parts += strings_in(unpacked(text)) if "\\" in text else [text]
    text = without_escape_codes("\n".join(parts))
    if ";base64," in text:
        text = _DATA_URI.sub("", text)
    return blobrefs.PATTERN.sub("", text) if "blob:" in text else text


def find(replay: Replay, query: str) -> list[int]:
    """The seqs, in replay order, of the first events that hold this text, in any case."""
    needle = query.casefold()
    conditions = []
    # An outsider's search never touches unprojected text, not even to narrow it down.
    if replay.audience.is_member and (word := max(re.findall("[a-z0-9]+", needle), key=len, default="")):
        stored = replay.events().annotate(text=Cast("payload", TextField()))
        # The stored text may lack the word if it was cut short, or if colour codes run through the word.
        likely = stored.filter(Q(text__icontains=word) | Q(text__contains='"longValues"') | Q(text__contains="\\u001b"))
        conditions.append(Q(seq__in=likely.values("seq")))
    hits: list[int] = []
    for page in replay.pages(*conditions, size=2000, whole=True):
        hits += [event["seq"] for event, _ in page if needle in searchable_text(event).casefold()]
        if len(hits) >= MAX_HITS:
            break
    return hits[:MAX_HITS]
