"""Values under secret-looking names in text: settings, headers, command lines and printed JSON."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runreel.redaction.code_names import is_code_name, is_declared
from runreel.redaction.engine import Regex
from runreel.redaction.masks import Secret
from runreel.redaction.names import LONGEST_NAME, NAME_ENDING, Name, classify, is_secret, kind_of, scheme_at, secret_in
from runreel.redaction.shapes import SAMPLE, Alphabet, is_joined_words, looks_random

_QUOTE = r"""(?:\\*["'])?"""
_SEPARATOR = (
    rf"{_QUOTE},?(?:\s|\\n)*{_QUOTE}[Vv]alue{_QUOTE}: ?"  # The second half of a name and value pair.
    rf"|{_QUOTE}\]?[ \t]*(?:: ?(?:str|string) ?=|:=|=>|[:=]|：|是|为)[ \t]*"
)
_FLAG = r"--[a-z-]*(?:password|passphrase|token|secret|(?:api|access|secret)-?key)"
_NAME_BYTES = bytes(byte for byte in range(128) if chr(byte).isalnum() or chr(byte) in "_.-")
_OPENING_QUOTE = re.compile(rb"""[bru]?(\\*+)(["'])""")
_CALL_OR_INDEX = re.compile(rb"[!*&@]?[A-Za-z_$][A-Za-z0-9_.:?!$-]*+(?:[(\[<{]|>)")
_IDENTIFIER = re.compile(rb"[!*&@]?[A-Za-z_][A-Za-z_.?!:-]*+")
_REFERENCE = re.compile(rb".*\.[A-Za-z_]|.*(?:_(?:key|token|secret|pass(?:word)?)|[a-z](?:Key|Token|Secret|Password))$")
_LINE_END = re.compile(rb"""[ \t]*+(?:[\r\n"'#\x1b\x80-\xff]|\\[nr"]|$)""")


class _Assignment(NamedTuple):
    name: bytes
    meaning: Name
    separator: bytes
    value_start: int

    @property
    def is_shell(self) -> bool:
        """As in `PASSWORD=x` or `--password x`, where a bare word is a value and not a variable."""
        return self.name.startswith(b"--") or (self.separator == b"=" and self.name.isupper())


class Assignments:
    def __init__(self) -> None:
        self._head = Regex(f"{NAME_ENDING}({_SEPARATOR})|{_FLAG}( )")
        self.triggers: tuple[str, ...] = (self._head.pattern,)

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        position = 0
        while match := self._head.compiled.search(data, position):
            name_end, position = max(match.span(1), match.span(2))
            name = _name_before(data, match.start(), name_end)
            meaning = classify(name)
            if meaning is None:
                continue
            assignment = _Assignment(name, meaning, data[name_end:position], position)
            if quote := _OPENING_QUOTE.match(data, position):
                secret = _quoted_secret(data, meaning, quote, unfinished)
            else:
                secret, position = _bare_secret(data, assignment, unfinished)
            if secret:
                yield secret
                position = secret.end


def _name_before(data: bytes, ending_start: int, end: int) -> bytes:
    before = data[max(0, ending_start - LONGEST_NAME) : ending_start]
    rest = before.rstrip(_NAME_BYTES)
    # The n of an escaped line break is not part of the name.
    return before[len(rest) + rest.endswith(b"\\") :] + data[ending_start:end]


def _quoted_secret(data: bytes, meaning: Name, quote: re.Match[bytes], unfinished: bool) -> Secret | None:
    if quote[2] == b"'" and not quote[1]:
        alphabet = Alphabet.IN_SINGLE_QUOTES
    else:
        alphabet = Alphabet.IN_ESCAPED_QUOTES if quote[1] else Alphabet.IN_DOUBLE_QUOTES
    start = quote.end()
    end = alphabet.run_end(data, start)
    is_open = unfinished and end == len(data)
    # In `input("Password: ")` the quote closes a string, and code follows it.
    if data[start : start + 1] in b" ),;+" or (data[end : end + 1] in (b"\n", b"\r") and b" " in data[start:end]):
        return None
    part = secret_in(meaning, data[start:end], is_open=is_open)
    return Secret(start + part.start, end, part.kind, alphabet.name if is_open else "") if part else None


def _bare_secret(data: bytes, assignment: _Assignment, unfinished: bool) -> tuple[Secret | None, int]:
    """The secret, if any, and the position up to which the value has been looked at."""
    start, scheme = scheme_at(data, assignment.value_start)
    alphabet = _alphabet_of(assignment)
    narrow_end = Alphabet.UNQUOTED.run_end(data, start)
    if not scheme and _refers_to_code(data, assignment, narrow_end):
        return None, narrow_end
    if data[start : start + 1] in b"=:" or _CALL_OR_INDEX.match(data, start, start + SAMPLE):
        is_code = not (alphabet is Alphabet.SHELL_WORD and looks_random(data[start:narrow_end]))
        if is_code:
            return None, narrow_end
    end = alphabet.run_end(data, start)
    is_open = unfinished and end == len(data)
    value = data[start:end] if is_open else data[start:end].rstrip(b".,;)} ")
    meaning = Name.KEY if scheme else assignment.meaning
    if not is_secret(meaning, value, is_open=is_open):
        return None, end
    is_literal = scheme or assignment.is_shell or meaning is Name.COOKIE
    if not is_literal and _is_code_or_prose(value[:SAMPLE], assignment.separator, data, start + len(value)):
        return None, end
    return Secret(start, start + len(value), scheme or kind_of(meaning), alphabet.name if is_open else ""), end


def _refers_to_code(data: bytes, assignment: _Assignment, end: int) -> bool:
    if assignment.is_shell:
        return False
    start = assignment.value_start
    value, after = data[start:end], data[end : end + SAMPLE]
    name_start = start - len(assignment.separator) - len(assignment.name)
    if b"=" in assignment.separator and is_declared(data[max(0, name_start - LONGEST_NAME) : name_start], value):
        return True
    # A connection string or a URL has its values so: `Password=base64Secret;`.
    is_setting = assignment.separator == b"=" and not after.startswith((b",", b")", b"("))
    return not is_setting and is_code_name(value, after)


def _alphabet_of(assignment: _Assignment) -> Alphabet:
    if assignment.meaning is Name.COOKIE and b":" in assignment.separator:
        return Alphabet.HEADER
    if assignment.meaning is Name.PASSWORD and (assignment.is_shell or assignment.separator == b": "):
        return Alphabet.SHELL_WORD
    return Alphabet.UNQUOTED


def _is_code_or_prose(value: bytes, separator: bytes, data: bytes, end: int) -> bool:
    is_spaced = b"=" in separator and separator != b"="
    if looks_random(value):
        return False
    if not _IDENTIFIER.fullmatch(value) and not is_joined_words(value):
        return value[:1] in b"([{-"
    if is_spaced or _REFERENCE.match(value) or data[end : end + 1] in (b",", b")", b"}"):
        return True
    return separator != b"=" and not _LINE_END.match(data, end)
