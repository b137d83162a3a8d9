"""What a policy lists by itself: a project's patterns, exact strings and phrases."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from urllib.parse import quote, quote_plus

import re2

from runreel.redaction.engine import Regex
from runreel.redaction.masks import Secret
from runreel.redaction.shapes import EAGER_LENGTH, Alphabet, looks_random
from runreel.schema.matching import Text, fold

LITERAL_SEQUEL = "literal"
_TRIGGER_LENGTH = 16
_OPENING_WINDOW = 200
_PART_OF_NUMBER = re.compile(r"[0-9.e+-]+")


class ProjectPattern:
    def __init__(self, pattern: str) -> None:
        self.triggers: tuple[str, ...] = (pattern,)
        self._regex = Regex(pattern, unicode=True)
        self._opening = _opening_of(self._regex)

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        for match in self._regex.compiled.finditer(data):
            start, end = match.span()
            if start < end:
                is_open = unfinished and end == len(data)
                yield Secret(start, end, "custom", Alphabet.URLSAFE.name if is_open else "")
                if is_open:
                    return
        if unfinished and self._opening:
            begun = self._opening.search(data, max(0, len(data) - _OPENING_WINDOW))
            if begun and looks_random(begun[1]):
                yield Secret(begun.start(), len(data), "custom", Alphabet.URLSAFE.name)


def _opening_of(regex: Regex) -> re.Pattern[bytes] | None:
    """RE2 has no partial matching, but it can tell the fixed text that every match begins with."""
    try:
        lowest, highest = regex.compiled.possiblematchrange(32)
    except re2.error:
        return None
    pairs = zip(lowest.lower(), highest.lower(), strict=False)
    prefix = bytes(low for low, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    if len(prefix) < 3:
        return None
    return re.compile(b"(?i:%b)(%b{%d,})\\Z" % (re.escape(prefix), Alphabet.URLSAFE.value.encode(), EAGER_LENGTH))


class Literals:
    def __init__(self, literals: tuple[str, ...]) -> None:
        spellings = sorted({spelling for literal in literals if literal for spelling in _spellings_of(literal)})
        self.triggers: tuple[str, ...] = tuple(re2.escape(spelling[:_TRIGGER_LENGTH]) for spelling in spellings)
        self._spellings = [spelling.encode() for spelling in spellings]

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        for index, spelling in enumerate(self._spellings):
            start = data.find(spelling)
            while start >= 0:
                yield Secret(start, start + len(spelling), "hidden")
                start = data.find(spelling, start + len(spelling))
            if unfinished and (length := _begun_length(data, spelling)):
                yield Secret(len(data) - length, len(data), "hidden", f"{LITERAL_SEQUEL} {index} {length}")

    def rest_of_literal(self, data: bytes, index: int, length: int) -> tuple[int, str]:
        """How much of a chunk continues a string of which `length` bytes have passed, and the next sequel."""
        passed = self._spellings[index][:length] if index < len(self._spellings) else b""
        end = 0
        for other, spelling in enumerate(self._spellings):
            if passed and spelling.startswith(passed):
                rest = spelling[length:]
                if len(data) < len(rest) and rest.startswith(data):
                    return len(data), f"{LITERAL_SEQUEL} {other} {length + len(data)}"
                if data.startswith(rest):
                    end = max(end, len(rest))
        return end, ""


class Phrases:
    """Text to hide however it is written. It needs the text around it, so it is for stored events only."""

    def __init__(self, phrases: tuple[str, ...]) -> None:
        written = {form for phrase in phrases for form in _groupings_of(phrase.strip())}
        spellings = {fold(spelling).strip() for phrase in written for spelling in _spellings_of(phrase)}
        self._folded = sorted(spellings - {""})
        self._longest = max(map(len, self._folded), default=1)
        self.may_be_in_numbers = any(_PART_OF_NUMBER.fullmatch(phrase) for phrase in self._folded)

    def occur_in(self, data: bytes) -> bool:
        return any(map(Text(data.decode(), with_codes=True).holds, self._folded))

    def begun_at_end(self, data: bytes) -> Secret | None:
        """The start of a phrase that a stream's next chunk may finish, if it is too much to let through."""
        end = data[-self._longest * 8 :].decode(errors="ignore")
        text = Text(end, with_codes=True)
        starts = [start for phrase in self._folded for start in text.starts_of_unfinished(phrase, _opening(phrase))]
        return Secret(len(data) - len(end[min(starts) :].encode()), len(data), "hidden") if starts else None

    def find(self, data: bytes) -> Iterator[Secret]:
        source = data.decode()
        text, position, offset = Text(source, with_codes=True), 0, 0
        for start, end in sorted({place for phrase in self._folded for place in text.places_of(phrase)}):
            position, offset = start, offset + len(source[position:start].encode())
            yield Secret(offset, offset + len(source[start:end].encode()), "hidden")


def _opening(phrase: str) -> str:
    return phrase[: min(max(4, len(phrase) // 3), 32)]


def _groupings_of(phrase: str) -> set[str]:
    """A whole number with and without marks between its thousands."""
    if not re.fullmatch(r"[0-9]{4,}|[0-9]{1,3}(?:[,. '_][0-9]{3}){2,}|[0-9]{1,3},[0-9]{3}", phrase):
        return {phrase}
    digits = re.sub("[^0-9]", "", phrase)
    return {phrase} | {re.sub(r"(?<=.)(?=(?:...)+$)", mark, digits) for mark in ("", *",. '_")}


def _spellings_of(literal: str) -> set[str]:
    escaped = {json.dumps(literal, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)}
    escaped_twice = {json.dumps(spelling)[1:-1] for spelling in escaped}
    slashes_escaped = {spelling.replace("/", "\\/") for spelling in escaped}
    encoded = {quote(literal), quote(literal, safe=""), quote(literal, safe="!*'()"), quote_plus(literal)}
    lower_case = {re.sub("%[0-9A-F]{2}", lambda match: match[0].lower(), spelling) for spelling in encoded}
    return {literal} | escaped | escaped_twice | slashes_escaped | encoded | lower_case


def _begun_length(data: bytes, spelling: bytes) -> int:
    """How much of the spelling the text ends in, if that is too much to let through."""
    opening = spelling[: min(max(EAGER_LENGTH, len(spelling) // 3), 32)]
    start = data.find(opening, max(0, len(data) - len(spelling) + 1))
    while start >= 0 and not spelling.startswith(data[start:]):
        start = data.find(opening, start + 1)
    return len(data) - start if start >= 0 else 0
