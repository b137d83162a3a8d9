"""What a browser tool or a script types into a field that it calls a password field."""

import re
from collections.abc import Iterable, Iterator

from runreel.redaction.engine import Regex
from runreel.redaction.masks import Secret
from runreel.redaction.names import Name, is_secret
from runreel.redaction.rules import PatternRule, Rule
from runreel.redaction.shapes import SAMPLE, Alphabet

_PASSWORD = r"(?i:pass(?:word|wd|phrase|code))|密码|口令|\\u5bc6\\u7801"
# In a flattened value: a string that may describe a password field.
SIGN = rf"(?:{_PASSWORD})[^\n\x00]*\x00"
# Triggers begin at a rare word. One that began at `name=` would slow the search of all text.
_IN_STRING = rf"""(?:{_PASSWORD})[^\n\x00,{{}}]*["']"""
TYPED_FIELDS = ("text", "value", "keys", "input")
# These point at an element. The others name all manner of things, so they must hold little more than the word.
_POINTING_FIELDS = ("element", "selector", "locator", "target", "field", "xpath", "css", "placeholder", "label")
_NAMING_FIELDS = ("name", "id", "type")

_PASSWORD_WORD = re.compile(f"(?:{_PASSWORD})(?!less)".encode())
_WHICH = "(?:new|old|current|confirm|repeat|your)"
_ONLY_PASSWORD = re.compile(rf"(?i:(?:{_WHICH}[ _-]?)*(?:{_PASSWORD})[ _-]?(?:field|input|textbox|box)?)".encode())
_NO_TEXT_FIELD = re.compile(rb"(?i)(?<![a-z])(?:button|btn|link|checkbox|submit|heading|forgot)(?![a-z])")
# As in `#password-form .email` or "Password hint".
_ANOTHER_FIELD = re.compile(rb"(?i)e-?mail|user ?name|search|hint|question|length|error|strength|policy")
_WINDOW = 600


def _text_in(quote: str) -> str:
    """A string up to its closing quote, which may have yet to arrive."""
    return rf"(?P<quote>{quote})(?P<text>(?:(?!(?P=quote))(?:[^\\\r\n]|\\[^\r\n]))*+)(?P=quote)?"


_STRING = re.compile(rb"\s*+(?:[a-z]++ ?= ?)?" + _text_in(r"""\\*+["'`]""").encode())


def is_password_field(description: bytes) -> bool:
    *before, after = _PASSWORD_WORD.split(description[-SAMPLE:])
    return bool(before) and not _ANOTHER_FIELD.search(after) and not _NO_TEXT_FIELD.search(description[-SAMPLE:])


def types_password(arguments: Iterable[tuple[str, object]]) -> bool:
    """Whether a call's arguments, or an element's attributes, say that the text among them is a password."""
    said = False
    for name, value in arguments:
        if isinstance(value, str) and name in (*_POINTING_FIELDS, *_NAMING_FIELDS, "role"):
            text = value[-SAMPLE:].encode()
            if name in ("type", "role") and _NO_TEXT_FIELD.fullmatch(text):
                return False
            said = said or bool(is_password_field(text) if name in _POINTING_FIELDS else _ONLY_PASSWORD.fullmatch(text))
        elif isinstance(value, dict) and name in _POINTING_FIELDS:
            said = said or types_password(pair for pair in value.items() if isinstance(pair[1], str))
    return said


def _secret_at(string: re.Match[bytes], unfinished: bool) -> Iterator[Secret]:
    is_open = unfinished and string.end("text") == len(string.string)
    if is_secret(Name.PASSWORD, string["text"], is_open=is_open):
        alphabet = {b"'": Alphabet.IN_SINGLE_QUOTES, b'"': Alphabet.IN_DOUBLE_QUOTES}.get(string["quote"])
        yield Secret(*string.span("text"), "password", (alphabet or Alphabet.IN_ESCAPED_QUOTES).name if is_open else "")


class PrintedArguments:
    """The same arguments as text: a model gives a tool call as JSON in a string."""

    def __init__(self) -> None:
        names = "|".join((*_POINTING_FIELDS, *_NAMING_FIELDS))
        self._head = Regex(rf"""(?:{names})\\*["']? ?[:=] ?(\\*)["'][^\n\x00,{{}}]*?(?:{_PASSWORD})""")
        self.triggers: tuple[str, ...] = (_IN_STRING,)

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        position = 0
        while head := self._head.compiled.search(data, position):
            pairs = _pairs_around(data, head.start(), len(head[1]), floor=position)
            position = max([head.end(), *(pair.end() for pair in pairs)])
            if types_password(
                (pair["name"].decode(), (pair["text"] or b"").decode(errors="replace")) for pair in pairs
            ):
                for pair in pairs:
                    if pair["name"].decode() in TYPED_FIELDS and pair["text"]:
                        yield from _secret_at(pair, unfinished)


def _pairs_around(data: bytes, position: int, escapes: int, floor: int) -> list[re.Match[bytes]]:
    """The unbroken run of names and values that a position is in. Each quote has `escapes` backslashes."""
    quote = rf"""\\{{{min(escapes, 15)}}}["']"""
    value = rf"{_text_in(quote)}|[\w.-]++|\[[^\[\]]{{0,80}}+\]"
    pair = re.compile(rf"(?:{quote}|\b)(?P<name>[\w-]{{1,40}}+)(?:{quote})? ?[:=] ?(?:{value})".encode())
    run: list[re.Match[bytes]] = []
    start = max(floor, position - _WINDOW)
    while found := pair.search(data, start, position + 2 * _WINDOW):
        if found.start("text") <= position < found.end("text"):
            # They are inside a string that has the other kind of quotes.
            run, start = [], found.start("text")
            continue
        if run and data[run[-1].end() : found.start()].replace(b"\\n", b"").strip(b", \t\r\n"):
            if run[-1].end() > position:
                break
            run = []
        run.append(found)
        start = found.end()
    return run


class Scripts:
    """Playwright, Puppeteer, Selenium and Cypress. Playwright's MCP server repeats each action as such code."""

    _ACTION = r"\.(?:(?:fill|type|send_?[kK]eys|press_?[sS]equentially|setValue)\(|value ?= ?)"
    # The last link of the chain names the field: `resetPasswordPage.email` is not one.
    _RECEIVER = re.compile(
        rb"(\((?:[^()]|\([^()]*+\))*+\)|(?<![\w$])[\w$]++)(?:\s*+\.(?:first|last|nth|clear|click)(?:\([0-9]*+\))?)*+\s*+\Z"
    )

    def __init__(self) -> None:
        self._action = Regex(self._ACTION)
        self.triggers: tuple[str, ...] = (rf"""{self._ACTION}[\\"'`\n]""", r"\.fill\([a-z]+=")

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        for action in self._action.compiled.finditer(data):
            if not (first := _STRING.match(data, action.end(), action.end() + _WINDOW)):
                continue
            has_more = data.startswith(b",", first.end())
            if has_more and (second := _STRING.match(data, first.end() + 1, first.end() + _WINDOW)):
                if is_password_field(first["text"]):
                    yield from _secret_at(second, unfinished)
            elif self._follows_password_field(data[max(0, action.start() - SAMPLE) : action.start()]):
                yield from _secret_at(first, unfinished)

    def _follows_password_field(self, before: bytes) -> bool:
        receiver = self._RECEIVER.search(before) if _PASSWORD_WORD.search(before) else None
        return receiver is not None and is_password_field(receiver[1])


class AgentBrowser:
    """`agent-browser fill FIELD TEXT`, and `agent-browser find label FIELD fill TEXT`."""

    _FIELD = rb"""(?P<field>(?P<around>\\*+["'])(?:(?!(?P=around))[^\r\n])++(?P=around)|[^\s"'\\]\S*+)"""
    _COMMAND = re.compile(
        rb"agent-browser(?: ++[\w=./-]++){0,6}? ++(?:(?:fill|type)|(?P<finds>find) ++\w++) ++%b"
        rb"(?(finds) ++(?:fill|type)) ++" % _FIELD
    )
    _BARE = re.compile(rb"""(?P<quote>)(?P<text>[^\x00-\x20"'`\\;&|]++)""")

    def __init__(self) -> None:
        self._program = Regex("agent-browser ")
        self.triggers: tuple[str, ...] = ("agent-browser ",)

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        for program in self._program.compiled.finditer(data):
            end = program.end() + _WINDOW
            if not (command := self._COMMAND.match(data, program.start(), end)):
                continue
            text = _STRING.match(data, command.end(), end) or self._BARE.match(data, command.end(), end)
            if text and is_password_field(command["field"]):
                for secret in _secret_at(text, unfinished):
                    is_open_word = secret.sequel and not text["quote"]
                    yield secret._replace(sequel=Alphabet.SHELL_WORD.name) if is_open_word else secret


def _is_password(data: bytes, start: int, end: int) -> bool:
    return is_secret(Name.PASSWORD, data[start:end])


_QUOTE = r"""\\*["']"""
_QUOTED = rf"""{_QUOTE}([^"'\\\r\n]+){_QUOTE}"""
_FIELD = rf"(?:(?i:the|{_WHICH}) |[#.])*(?:{_PASSWORD})(?: (?:field|input|box|textbox))?"
_LABEL = rf"{_QUOTE}(?:[A-Za-z]+ )*(?:{_PASSWORD})[ :*]*{_QUOTE}"


def _in_words(pattern: str, trigger: str) -> Rule:
    return PatternRule("password", pattern, _is_password, trigger=trigger)


RULES: tuple[Rule, ...] = (
    PrintedArguments(),
    Scripts(),
    AgentBrowser(),
    # An accessibility snapshot shows what a field holds.
    _in_words(rf"""textbox {_LABEL}(?: \[[a-z0-9=]+\])*: (?:\\*")?([^"\\\r\n]+)""", _IN_STRING),
    # An instruction in words, and a tool's report of what it did.
    _in_words(rf"(?i:typed?|enter(?:ed)?|input) {_QUOTED} in(?:to)? {_FIELD}", rf"""["'] in(?:to)? {_FIELD}"""),
    _in_words(rf"(?i:fill(?:ed)?) (?:in )?{_FIELD} with {_QUOTED}", _IN_STRING),
    _in_words(
        rf"""Filled [^\s\x00]*(?:{_PASSWORD})["'\\\]]* with: ([^"\\\r\n]+)""", rf"""(?:{_PASSWORD})["'\\\]]* with: """
    ),
)
