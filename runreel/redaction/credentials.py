"""Credentials that their surroundings give away: URLs, bearer tokens, curl, pipes, SQL and XML."""

import re

from runreel.redaction.names import Name, is_secret
from runreel.redaction.rules import OpeningRule, PatternRule, Rule
from runreel.redaction.shapes import EAGER_LENGTH, Alphabet, is_placeholder, looks_random

_URL_USER = r""":(?://|\\/\\/)[^\x00-\x20"'`/:<>\[\]\\\x7f-\xff]*:"""
_URL_PASSWORD = Alphabet.URL_PASSWORD.value
_PORT = re.compile(rb"[0-9]{1,5}(?:[?#,;.:)\]}|*].*)?")
_BEARER = r"(?:Bearer|bearer|BEARER)(?: |%20)"
_CURL_USER = r"""curl (?:[^\n]*? )??(?:-[fgGiIkLsSv]*u ?|--user[ =])["']?[\w.@+-]*:"""


def _is_filled_in(data: bytes, start: int, end: int) -> bool:
    value = data[start:end]
    return not is_placeholder(value) and value.lower() not in (b"password", b"pass", b"passwd", b"pwd")


def _is_not_a_port(data: bytes, start: int, end: int) -> bool:
    value = data[start:end]
    return _is_filled_in(data, start, end) and not _PORT.fullmatch(value) and not b"password".startswith(value)


def _is_random(data: bytes, start: int, end: int) -> bool:
    return looks_random(data[start:end]) and not is_placeholder(data[start:end])


def _is_password(data: bytes, start: int, end: int) -> bool:
    return is_secret(Name.PASSWORD, data[start:end])


_TOKEN = Alphabet.BEARER.value
_WORD = Alphabet.SHELL_WORD.value
_ELEMENT = "<(?i:password|passphrase|secret|api_?key)>"
_READS_PASSWORD = r"(?:sudo (?:-[a-z] )*-[a-z]*S|[^\n\x00|;&]*--password-stdin)"
_READER = r"\| ?sudo -|password-stdin"
_ECHO = "(?:echo(?: -n)?|printf) "
_ACCOUNT = r"""\\*["']?[\w.$-]+:([^"'\\\x00-\x20|]+)\\*["']?"""
_TO_CHPASSWD = r" ?\| ?(?:sudo )?chpasswd"
_HERE_STRING = r"(?:sudo (?:-[a-z] )*-[a-z]*S|--password-stdin)[^\n\x00|;&<]*<<< ?"
_READER_OF_STRING = "sudo -|password-stdin"
# In lower case, "identified by" is also prose, so there it must follow an account's name.
_IDENTIFIED = r"""(?:IDENTIFIED|(?:(?i:create|alter) (?i:user) \S+|@\S+) identified)"""
_SQL = rf"(?:{_IDENTIFIED}(?i: (?:with \w+ )?by)|(?i:(?:with|login) password)) "
_IN_QUOTES = r"""\\*["']([^"'\\\r\n]+)\\*["']"""
RULES: tuple[Rule, ...] = (
    PatternRule("url-password", f"{_URL_USER}({_URL_PASSWORD}+(?:@{_URL_PASSWORD}+)*)@", _is_filled_in),
    OpeningRule("url-password", f"{_URL_USER}({_URL_PASSWORD}{{3,}})", Alphabet.URL_PASSWORD, _is_not_a_port),
    PatternRule("bearer-token", f"{_BEARER}({_TOKEN}{{11,}}[A-Za-z0-9=_/+-])", _is_random),
    OpeningRule("bearer-token", f"{_BEARER}({_TOKEN}{{{EAGER_LENGTH},}})", Alphabet.BEARER, _is_random),
    PatternRule("password", f"{_CURL_USER}({_WORD}{{3,}})", _is_filled_in),
    OpeningRule("password", f"{_CURL_USER}({_WORD}{{3,}})", Alphabet.SHELL_WORD, _is_filled_in),
    PatternRule("password", rf"{_ECHO}{_IN_QUOTES} ?\| ?{_READS_PASSWORD}", _is_password, trigger=_READER),
    PatternRule("password", rf"{_ECHO}({_WORD}+) ?\| ?{_READS_PASSWORD}", _is_password, trigger=_READER),
    PatternRule("password", rf"{_ECHO}{_ACCOUNT}{_TO_CHPASSWD}", _is_password, trigger="chpasswd"),
    PatternRule("password", rf"{_HERE_STRING}{_IN_QUOTES}", _is_password, trigger=_READER_OF_STRING),
    PatternRule("password", rf"{_HERE_STRING}({_WORD}+)", _is_password, trigger=_READER_OF_STRING),
    PatternRule("password", _SQL + _IN_QUOTES, _is_password, trigger=r"""(?i:identified [bw]|password \\*["'])"""),
    PatternRule("password", rf"{_ELEMENT}([^<\r\n]+)</", _is_password),
)
