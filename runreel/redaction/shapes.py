"""What secrets are made of, and how they differ from words and placeholders."""

import re
from enum import Enum

from runreel.redaction.masks import MASK_START

# What may precede a secret. An escape or a terminal code ends in a letter or a digit, which \b would take for a word.
BOUNDARY = r"(?:\\[nrt]|\\u[0-9a-fA-F]{4}|\[[0-9;?]*[A-HJKhlm]|\x1b\(B|%[0-9A-F]{2}|[^A-Za-z0-9]|^)"
# A stream's chunk that ends in fewer characters of a secret than this is let through: it could be anything.
EAGER_LENGTH = 4


class Alphabet(Enum):
    DIGITS = "[0-9]"
    PHONE = r"(?:[0-9]|[ ()-]{1,2}(?=[0-9]|$))"
    HEX = "[0-9a-fA-F]"
    UPPER = "[A-Z0-9]"
    ALNUM = "[A-Za-z0-9]"
    WORD = "[A-Za-z0-9_]"
    URLSAFE = "[A-Za-z0-9_-]"
    DOTTED = "[A-Za-z0-9_.-]"
    BASE64 = "[A-Za-z0-9+/=_-]"
    PATH = "[A-Za-z0-9/_-]"
    BEARER = "[A-Za-z0-9+/=_.~|:%-]"
    UNQUOTED = r"""[^\x00-\x20"'`,;&<>()\[\]{}\\\x7f-\xff]"""
    SHELL_WORD = r"""[^\x00-\x20"'`\\\x7f-\xff]"""
    URL_PASSWORD = r"""[^\x00-\x20"'`/@<>\\\x7f-\xff]"""
    HEADER = r"""[^\x00-\x1f"'`\\\x7f-\xff]"""
    IN_DOUBLE_QUOTES = r'(?:[^"\\\r\n]|\\[^\r\n]?)'
    IN_SINGLE_QUOTES = r"(?:[^'\\\r\n]|\\[^\r\n]?)"
    IN_ESCAPED_QUOTES = r"""(?:[^"\\\r\n]|\\++[^"'nr\\\r\n])"""

    def __init__(self, pattern: str) -> None:
        self._run = re.compile(pattern.encode() + b"*+")

    def run_end(self, data: bytes, start: int) -> int:
        match = self._run.match(data, start)
        return match.end() if match else start


# Long values are judged by how they begin, which keeps the work per value constant.
SAMPLE = 256
_RANDOM = re.compile(rb"[0-9+]|[a-z][A-Z]{2}|[A-Z]{2}[a-z][A-Z]|[a-z][A-Z][a-z][A-Z]")
_WORD = rb"(?:[A-Z]?[a-z]{1,15}[0-9]{0,3}|[A-Z]{1,15}[0-9]{0,3}|[0-9]{1,4})"
_JOINED_WORDS = re.compile(rb"[-_.]*+(?:%b[-_./]++)++%b?" % (_WORD, _WORD))
_PLACEHOLDER = re.compile(
    rb"""
      \$[{(] | \$[A-Z_][A-Z0-9_]*+(?![a-z]) | \$[a-z_]++$ | \$[0-9]$ | [#%]?\{ | <[^>]*+>?$ | %\( | %[sdrv]$ | %\w+%$
    | (?i: (?:your|insert|enter|replace|paste|put|example|dummy|fake|sample)[-_ ] | your[a-z]*+$ )
    | (?i: [a-z_-]{0,12}(?:x{4}[x_.-]*+|\*{3}.*|\.{3}|\xe2\x80\xa6)$ | [x*.#_?-]++$ | (?:\xe2\x80\xa2)++$ )
    | (?i: \[?(?:redacted|hidden|masked|filtered|placeholder|change[-_]?me)\b )
    """,
    re.VERBOSE,
)


def looks_random(value: bytes) -> bool:
    return _RANDOM.search(value, 0, SAMPLE) is not None and not is_joined_words(value)


def is_joined_words(value: bytes) -> bool:
    """As in `learn-compatible-estimators` or `settings.oauth2_token`."""
    return _JOINED_WORDS.fullmatch(value) is not None


def is_placeholder(value: bytes) -> bool:
    """As in `$TOKEN`, `<password>`, `your-key-here`, `xxxx` or a mask."""
    return MASK_START in value or _PLACEHOLDER.match(value[:SAMPLE]) is not None
