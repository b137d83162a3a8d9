"""Passwords that went into a watched page. They stay in memory, and are masked in all that the run records after."""

import base64
import re
from collections.abc import Iterable

from runreel.redaction.masks import mask
from runreel.schema.values import Json, Record, clean_text, map_strings

PASSWORD, MAYBE_PASSWORD = mask("password"), mask("typed")
# A shorter one is masked only where it is a whole value, or it would take pieces out of every word.
SHORTEST_ANYWHERE = 4
_SHORTEST_IN_BASE64 = 8
_MOST_DOUBTS = 64
# These hold a run together, and a password such as "user" must not break them.
_STRUCTURE = frozenset(
    """id call_id callId actionId parentActionId agentId targetEventId shellId tool toolName sender status
    agentStatus model repeats reuses same_tools same_parameters contentType""".split()  # noqa: SIM905
)
_LABELS = ("role", "type")
_ERRORS = frozenset(("err", "errorMsg", "traceback"))
_PICTURE = re.compile(r"data:image/[\w+.-]+;base64,")
_ESCAPES = {" ": r"\+|%2[bB]", "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;|&#x27;"}


class Passwords:
    def __init__(self) -> None:
        self.known: frozenset[str] = frozenset()
        self._doubts: tuple[str, ...] = ()
        self._anywhere: re.Pattern[str] | None = None
        self._in_errors: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return bool(self.known or self._doubts)

    def add(self, password: str, in_place_of: str = "") -> None:
        """`in_place_of` is its beginning, which was added while it was being typed."""
        if password.strip() and password not in self.known:
            self.known = self.known - {in_place_of} | {password}
            self._anywhere = _pattern_of(self.known)

    def doubt(self, text: str) -> None:
        """Text that an action failed to type. Errors quote it, and it may or may not be a password."""
        if text.strip():
            self._doubts = (*self._doubts[-_MOST_DOUBTS:], text)
            self._in_errors = _pattern_of(self._doubts)

    def masked(self, fields: Record) -> Record:
        """Takes a record's fields as JSON."""
        return {name: value if name in _STRUCTURE else self._masked(name, value) for name, value in fields.items()}

    def text(self, text: str) -> str:
        return _replaced(self._anywhere, text, PASSWORD)

    def _masked(self, field: str, value: Json) -> Json:
        value = self._masked_within(value)
        if field in _ERRORS:
            return map_strings(value, lambda text: _replaced(self._in_errors, text, MAYBE_PASSWORD))
        return value

    def _masked_within(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {name: each if name in _LABELS else self._masked_within(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self._masked_within(each) for each in value]
        return self.text(value) if isinstance(value, str) else value


def _replaced(pattern: re.Pattern[str] | None, text: str, replacement: str) -> str:
    if pattern is None or _PICTURE.match(text):
        return text
    return pattern.sub(lambda found: found["mask"] or replacement, text)


def _pattern_of(passwords: Iterable[str]) -> re.Pattern[str]:
    forms = [r"(?P<mask>\[REDACTED:[a-z0-9-]+\])"]
    for password in sorted(map(clean_text, passwords), key=len, reverse=True):
        spelt = "".join(map(_spellings, password))
        forms.append(spelt if len(password) >= SHORTEST_ANYWHERE else rf"""(?<=["'=]){spelt}(?![^"'&#\s\\])""")
        if len(password) >= _SHORTEST_IN_BASE64:
            forms += ("".join(map(_spellings, form)) for form in _in_base64(password.encode()))
    return re.compile("|".join(forms))


def _spellings(character: str) -> str:
    """As it is in a URL, in a URL within a URL, in HTML, and in a string of JSON or Python."""
    if character.isascii() and character.isalnum():
        return character
    if character.isascii():
        other = f"(?i:%(?:25)?{ord(character):02x}|\\\\u{ord(character):04x})"
        other += f"|{_ESCAPES[character]}" if character in _ESCAPES else ""
        return rf"(?:{other}|\\{{0,3}}{re.escape(character)})"
    # A form is sent in its page's encoding, whatever that is.
    return rf"(?:{character}|(?i:(?:%(?:25)?[0-9a-f]{{2}}){{1,4}}|(?:\\u[0-9a-f]{{4}}){{1,2}}))"


def _in_base64(data: bytes) -> list[str]:
    """The characters that depend on it alone, for each of the three places at which it can start."""
    return [
        base64.b64encode(bytes(before) + data).decode()[(before * 8 + 5) // 6 : (before + len(data)) * 8 // 6]
        for before in range(3)
    ]
