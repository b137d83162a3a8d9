"""Matching text as a reader sees it. Search, Find, the gallery, hidden strings and scrubbing all come here."""

import html
import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from urllib.parse import unquote_plus

from runreel.schema.ansi import BLANK, ESCAPE_CODE, moves_cursor, on_screen, screen_order

Range = tuple[int, int]

_LOOK_ALIKES = {
    **dict.fromkeys("‘’‚‛′ʼ", "'"),
    **dict.fromkeys("“”„‟″", '"'),
    **dict.fromkeys("‐‑‒–—−", "-"),
    **dict.fromkeys("İı", "i"),
}
_NOT_ASCII, _ONE_NOT_ASCII = re.compile(r"[^\x00-\x7f]+"), re.compile(r"[^\x00-\x7f]")
_SPACES = re.compile(r"\s{2,}|[^\S ]")


class _FoldedCharacters(dict[int, str]):
    """Each character is folded alone, so that a place in folded text can be traced back."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character in _LOOK_ALIKES:
            folded = _LOOK_ALIKES[character]
        elif unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f":
            folded = ""
        elif "\uac00" <= character <= "\ud7a3":
            # Taken apart, one Korean syllable would match the start of another.
            folded = character
        else:
            folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
        self[code] = folded
        return folded


_FOLDED = _FoldedCharacters()


def _fold_match(match: re.Match[str]) -> str:
    return match[0].translate(_FOLDED)


def fold(text: str) -> str:
    """Without what a reader overlooks: case, kinds of quote and dash, invisible marks, and the amount of space."""
    letters = (text if text.isascii() else _NOT_ASCII.sub(_fold_match, text)).lower()
    spaced = " ".join(letters.split())
    return " " * letters[:1].isspace() + spaced + " " * (bool(spaced) and letters[-1].isspace())


class _Substitution:
    """A text with some parts replaced, which can say where a range of it came from."""

    def __init__(self, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], source: str) -> None:
        self._pattern, self._replace, self._source = pattern, replace, source
        self.text = pattern.sub(replace, source)

    def origin(self, start: int, end: int) -> Range:
        return self._origin_of(start)[0], self._origin_of(end - 1)[1]

    def _origin_of(self, position: int) -> Range:
        starts, edits = self._edits
        end, source_start, source_end = edits[bisect_right(starts, position) - 1]
        if position < end:
            return source_start, source_end
        return source_end + position - end, source_end + position - end + 1

    @cached_property
    def _edits(self) -> tuple[list[int], list[tuple[int, int, int]]]:
        """Where each replacement starts; and its end, with the range that it replaced."""
        starts, edits = [0], [(0, 0, 0)]
        for match in self._pattern.finditer(self._source):
            starts.append(edits[-1][0] + match.start() - edits[-1][2])
            edits.append((starts[-1] + len(self._replace(match)), *match.span()))
        return starts, edits


class _Screen:
    def __init__(self, source: str) -> None:
        self._source, self.text = source, on_screen(source)

    def origin(self, start: int, end: int) -> Range:
        places = [at for at in self._order[start:end] if at != BLANK]
        return min(places), max(places) + 1

    @cached_property
    def _order(self) -> Sequence[int]:
        return screen_order(self._source)


def _decoding(pattern: str, decode: Callable[[str], str]) -> Callable[[str], _Substitution]:
    def replace(match: re.Match[str]) -> str:
        return "" if match[0][0] == "\x1b" else decode(match[0])

    return partial(_Substitution, re.compile(f"{ESCAPE_CODE.pattern}|{pattern}"), replace)


def _markdown_mark(mark: str) -> str:
    return html.unescape(mark) if mark[0] == "&" else ""


_without_codes = partial(_Substitution, ESCAPE_CODE, lambda _: "")
_MARKDOWN_MARKS = (
    r"[*`\[]+|~~|\b_+|_+\b|\\(?=[^\w\s])|&(?:[a-zA-Z]{2,8}|#[0-9]{2,6});"
    # The end of a link, and the start of a quoted line.
    r"|\]\([^()\[\n]{0,2000}\)|(?<=\n)>[> ]*"
)
# Other ways in which text reaches a reader, each with the signs of which it needs one.
_DECODINGS = (
    (("*", "`", "&", "_ ", "~~", "](", "\n>"), _decoding(_MARKDOWN_MARKS, _markdown_mark)),
    (
        "\\",
        _decoding(
            r'\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]',
            lambda escape: json.loads(f'"{escape}"'),
        ),
    ),
    ("%", _decoding(r"%[0-7][0-9a-fA-F]|%[c-fC-F][0-9a-fA-F](?:%[89abAB][0-9a-fA-F]){1,3}|\+", unquote_plus)),
)


class Text:
    """Recorded text, with each way in which it can be read: plainly, in a terminal, as Markdown, JSON or a URL."""

    def __init__(self, source: str, with_codes: bool = False) -> None:
        """`with_codes` also looks inside control codes, which no reader sees, though a link's holder is sent them."""
        self._source = source
        has_codes = "\x1b" in source
        readings: list[_Substitution | _Screen | None] = [None] if with_codes or not has_codes else []
        readings += [_without_codes(source)] if has_codes else []
        readings += [_Screen(source)] if moves_cursor(source) else []
        decoded = (decode(source) for signs, decode in _DECODINGS if any(sign in source for sign in signs))
        readings += [reading for reading in decoded if reading.text != source]
        self._readings = [(reading, fold(reading.text if reading else source)) for reading in readings]

    @property
    def folded(self) -> str:
        """All readings as one text, for a database or a script to look for a folded phrase in."""
        return "\n".join(folded for _, folded in self._readings)

    def holds(self, phrase: str) -> bool:
        """`phrase` must be folded."""
        return any(phrase in folded for _, folded in self._readings)

    def starts_of_unfinished(self, phrase: str, opening: str) -> Iterator[int]:
        """Where in the source a folded phrase begins that the text ends in the middle of, past its `opening`."""
        for _, folded in self._readings:
            start = folded.find(opening, max(0, len(folded) - len(phrase) + 1))
            while start >= 0 and not phrase.startswith(folded[start:]):
                start = folded.find(opening, start + 1)
            if start >= 0:
                yield max(self.places_of(folded[start:]))[0]

    def places_of(self, phrase: str) -> Iterator[Range]:
        """Where in the source a folded phrase is. Two readings can give one place twice."""
        for reading, folded in self._readings:
            if not phrase.strip() or (start := folded.find(phrase)) < 0:
                continue
            letters = _Substitution(_ONE_NOT_ASCII, _fold_match, reading.text if reading else self._source)
            spaces = _Substitution(_SPACES, lambda _: " ", letters.text)
            while start >= 0:
                place = letters.origin(*spaces.origin(start, start + len(phrase)))
                yield reading.origin(*place) if reading else place
                start = folded.find(phrase, start + len(phrase))
