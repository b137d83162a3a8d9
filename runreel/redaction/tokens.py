"""Tokens that their prefix gives away."""

import re
from collections.abc import Iterator
from functools import cache

from runreel.redaction.engine import Regex, RegexSet
from runreel.redaction.masks import Secret
from runreel.redaction.shapes import BOUNDARY, EAGER_LENGTH, is_joined_words, is_placeholder, looks_random
from runreel.redaction.vendors import FORMATS, TokenFormat

_LONGEST_PREFIX = 64
_STARTS = "|".join(f"{form.prefix}{form.alphabet.value}{{{EAGER_LENGTH}}}" for form in FORMATS)
# No word ends in these, so they count even straight after a letter.
_UNMISTAKABLE = "sk-ant-api|sk-proj-|sk_live_|ghp_|github_pat_|glpat-|xox[bp]-"
_BASE64_CONTEXT = 64
_BASE64_RUN = re.compile(rb"[A-Za-z0-9+/]{%d}[+/][A-Za-z0-9]{8}" % (_BASE64_CONTEXT - 1))


class VendorTokens:
    def __init__(self) -> None:
        self._start = Regex(f"{BOUNDARY}({_STARTS})|({_UNMISTAKABLE})")
        self._prefixes = RegexSet((form.prefix for form in FORMATS), anchored=True)
        self.triggers: tuple[str, ...] = (self._start.pattern,)

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        position = 0
        while match := self._start.compiled.search(data, position):
            start = max(match.start(1), match.start(2))
            position = start + 1
            for index in self._prefixes.matching(data[start : start + _LONGEST_PREFIX]):
                form = FORMATS[index]
                body_start = start + _prefix_length(form, data[start : start + _LONGEST_PREFIX])
                end = form.alphabet.run_end(data, body_start)
                body = data[body_start:end]
                is_open = unfinished and end == len(data)
                if (_is_whole(form, body) or (is_open and _has_begun(form, body))) and not _in_base64(data, start):
                    # A full stop after a token ends the sentence.
                    position = end if is_open else body_start + len(body.rstrip(b"."))
                    yield Secret(start, position, form.kind, form.alphabet.name if is_open else "")
                    break
                if len(body) > 4 * form.shortest:
                    # Measuring a long run again from each prefix inside it would take quadratic time.
                    position = max(position, end - 4 * form.shortest)


@cache
def _prefix(form: TokenFormat) -> re.Pattern[bytes]:
    return re.compile(form.prefix.encode())


def _prefix_length(form: TokenFormat, text: bytes) -> int:
    match = _prefix(form).match(text)
    return match.end() if match else 0


def _is_whole(form: TokenFormat, body: bytes) -> bool:
    if len(body) < form.shortest or is_joined_words(body) or is_placeholder(body):
        return False
    # Any JSON object in base64 begins as a JWT does.
    return form.kind != "jwt" or body.count(b".") >= 2


def _has_begun(form: TokenFormat, body: bytes) -> bool:
    if len(body) < EAGER_LENGTH or is_placeholder(body):
        return False
    return looks_random(body) or (len(body) >= form.shortest * 0.4 and not is_joined_words(body))


def _in_base64(data: bytes, start: int) -> bool:
    """Megabytes of an encoded image hold short prefixes by chance, and a mask would break the image."""
    return start >= _BASE64_CONTEXT and _BASE64_RUN.match(data, start - _BASE64_CONTEXT) is not None
