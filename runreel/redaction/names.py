"""Names that suggest a secret, and whether the value under one is a secret."""

import re
from enum import Enum, auto
from functools import lru_cache

from runreel.redaction.masks import Secret
from runreel.redaction.shapes import EAGER_LENGTH, SAMPLE, is_placeholder, looks_random


class Name(Enum):
    PASSWORD = auto()
    """Holds any text, even a plain word or a sentence."""
    KEY = auto()
    """Holds any text without spaces."""
    AMBIGUOUS = auto()
    """Often holds something harmless, as `token` does in a parser, so the value must look random."""
    COOKIE = auto()


_PASSWORD = "pass(?:word|wd|phrase|code)|[_.-](?:pass|pwd)|(?-i:[Pp]wd)|密码|口令"
_KEY = (
    "secret|authorization|secret_key_base|密钥|秘钥|令牌"
    "|(?:api|access|secret|private|auth|account|app|client|master|signing|encryption|license|subscription)[ _.-]?key"
    "|(?:api|access|auth|bearer|refresh|session|security|secret|private|bot)[ _.-]?token"
)
_AMBIGUOUS = "token|credentials?|auth|(?-i:_KEY)|[?&]key|client-key-data"
NAME_ENDING = f"(?i:{_PASSWORD}|{_KEY}|{_AMBIGUOUS}|cookie)"
LONGEST_NAME = 64

_ENDINGS = [
    (re.compile(f"(?i:{pattern})$".encode()), name)
    for pattern, name in (
        (r"(?:page|next|continuation|cancell?ation|sync|eos|bos|pad|unk|sep|cls|mask|stop)[_-]?token", None),
        (r"(?:public|publishable|primary|foreign|cache|sort|partition|idempotency|gpg)[_-]?key", None),
        (r"(?:first|second|one|two|single|multi|forward|backward|to|should|must|must_not)[_.-]pass", None),
        (_PASSWORD, Name.PASSWORD),
        (f"{_KEY}|(?-i:[A-Z]_TOKEN|^TOKEN)|^--[a-z-]*token", Name.KEY),
        (_AMBIGUOUS, Name.AMBIGUOUS),
        ("cookie", Name.COOKIE),
    )
]
_SCHEME = re.compile(rb"(?i)(bearer|basic|token|bot|apikey|api-key|negotiate) +")
_VARIABLE = re.compile(
    rb"(?:[A-Z0-9]+_)*(?:PASSWORD|SECRET|TOKEN|KEY(?:_ID)?|PASS)|(?:os\.environ|process\.env|env)[./:].*"
)
_PATH_OR_URL = re.compile(rb"(?:~|\.{0,2})/[a-z_.][a-z0-9_.-]*(?:/|$)|/Users/|[A-Z]:\\|[a-z]+://")
_ABOUT_A_SECRET = re.compile(rb"(?i)\b(?:password|passphrase)\b.* | .*\b(?:password|passphrase)\b")
# A package's name can end in `password` or `token`. A date has a longer or a padded number.
_NUMBER = rb"(?:0|[1-9][0-9]{0,2}|[x*])"
_RELEASE = rb"v?%b(?:\.%b){1,2}(?:[-.]?(?:alpha|beta|rc|next|canary|dev|pre|post)[0-9a-z.-]{0,20}+)?" % (
    _NUMBER,
    _NUMBER,
)
_RANGE = rb"(?:[~^]|[<>=~!]=|~>|[<>]) ?(?:%b|%b)" % (_RELEASE, _NUMBER)
_VERSION = re.compile(
    rb"(?:(?:%b|%b)(?:[ ,|-]++|\(.*+|$))++|latest|(?:workspace|npm|catalog|link):[@*^~a-z0-9./-]*+" % (_RANGE, _RELEASE)
)
_COOKIE = re.compile(rb"[^ =]++=[^ =]")
_ORDINARY_WORDS = frozenset(
    b"none null nil true false undefined empty unset required optional string str bytes bool boolean text number "
    b"object password passwd token bearer basic value option options flag argument parameter with when that from will "
    b"missing invalid incorrect expired denied failed error unknown enabled disabled todo write read include "
    b"inherit await lambda function".split()
)


@lru_cache(maxsize=4096)
def classify(name: bytes) -> Name | None:
    return next((kind for ending, kind in _ENDINGS if ending.search(name)), None)


def scheme_at(data: bytes, start: int) -> tuple[int, str]:
    """Where the credentials begin after a scheme such as `Bearer`, and their kind of mask."""
    match = _SCHEME.match(data, start)
    if match is None:
        return start, ""
    return match.end(), "basic-auth" if match[1].lower() == b"basic" else "bearer-token"


def secret_in(name: Name, value: bytes, *, is_open: bool = False) -> Secret | None:
    """The secret part of a literal value. It `is_open` if the rest of it has yet to arrive."""
    start, kind = (0, "") if name is Name.PASSWORD else scheme_at(value, 0)
    if not is_secret(Name.KEY if kind else name, value[start:], is_open=is_open):
        return None
    return Secret(start, len(value), kind or kind_of(name))


def kind_of(name: Name) -> str:
    return {Name.PASSWORD: "password", Name.COOKIE: "cookie"}.get(name, "secret")


def is_secret(name: Name, value: bytes, *, is_open: bool = False) -> bool:
    sample = value[:SAMPLE]
    if len(sample.strip()) < 3 or is_placeholder(value) or _VARIABLE.fullmatch(sample) or _PATH_OR_URL.match(sample):
        return False
    if _VERSION.fullmatch(sample):
        return False
    word = sample.lower().rstrip(b".:!?")
    if word in _ORDINARY_WORDS or (is_open and any(ordinary.startswith(word) for ordinary in _ORDINARY_WORDS)):
        return False
    if name is Name.PASSWORD:
        return len(sample) >= (3 if is_open else 4) and not _ABOUT_A_SECRET.search(sample)
    if name is Name.COOKIE:
        return _COOKIE.match(sample) is not None
    if b" " in sample or not sample.isascii():
        return False
    if name is Name.KEY:
        return len(sample) >= EAGER_LENGTH
    return len(sample) >= (EAGER_LENGTH if is_open else 8) and looks_random(sample) and not sample.isdigit()
