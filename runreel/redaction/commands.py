"""Passwords in a command's options, where only the program's name tells that `-p` is no port."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runreel.redaction.engine import AnyOf
from runreel.redaction.masks import Secret
from runreel.redaction.names import Name, is_secret
from runreel.redaction.programs import PROGRAMS, Program
from runreel.redaction.shapes import Alphabet

_GAP = r"""[ \t\x00"',\\]+"""
_LOOK_BACK = 64
# A word of its own or a path to a program, but not a folder such as /var/lib/mysql.
_COMMAND_START = re.compile(rb"(?:^|[^\w./\\-]|\\[nrt]|(?:bin|\.)[/\\]++|\[[0-9;?]*+[A-Za-z])\Z")
_AS_ARGUMENT = re.compile(rb"""-(?:i?name|user|group|host|h|u)[ =\x00"',]++\Z|systemctl(?: [\w.@=-]++)*+ \Z""")
_PORTS = re.compile(rb"[0-9.]++(?::[0-9]++){1,2}(?:/tcp|/udp)?")
_OPERATOR = re.compile(rb"(?<!>)&|[;|]")
_QUOTED = rb"""(?P<quote>\\*+["'])(?P<quoted>(?:(?!(?P=quote))(?:[^\\\r\n]|\\[^\r\n]))*+)(?P=quote)?"""
_BARE = rb"""(?:[^\x00-\x20"'`\\]|\\[!$&#*();|])*+"""

# The next word, in each of the ways that a command is written down.
_IN_SHELL = re.compile(
    rb"(?:[ \t]|\\\r?\n|\\\\\\n)++(?P<bare>%b)(?:(?:(?<=[ \t\n=:%%,])|(?<=-[A-Za-z]))%b)?" % (_BARE, _QUOTED)
)
_IN_PRINTED_LIST = re.compile(rb"""(?:\\*+["'])?,(?:\s|\\n)*+(?P<bare>)%b""" % _QUOTED)
_IN_JOINED_LIST = re.compile(rb"\x00(?P<bare>)(?P<quote>)(?P<quoted>[^\x00]*+)")


class _Word(NamedTuple):
    """Without its quotes."""

    text: bytes
    end: int
    # What may follow, if a stream's chunk ends within it.
    alphabet: Alphabet


class Commands:
    def __init__(self) -> None:
        self._heads = {program: _head_of(program) for program in PROGRAMS}
        self._any_head = AnyOf(self._heads.values())
        self.triggers: tuple[str, ...] = (
            rf"""(?:{self._any_head.pattern})(?:[ \t](?:[^\n\x00]*[ \t])?[-\\/]|\\*["'],|\x00)""",
        )
        self._named = re.compile("|".join(f"({head})(?![\\w.-])" for head in self._heads.values()).encode())

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        # Each program's words are read once, however often they name it.
        read_to: dict[int, int] = {}
        for found in self._any_head.compiled.finditer(data):
            start = found.start()
            before = data[max(0, start - _LOOK_BACK) : start]
            if not _COMMAND_START.search(before) or _AS_ARGUMENT.search(before):
                continue
            if (head := self._named.match(data, start)) and start >= read_to.get(row := head.lastindex or 0, 0):
                program = PROGRAMS[row - 1]
                for word, length in _passwords(program, _words(data, head.end())):
                    read_to[row] = word.end
                    is_open = unfinished and word.end == len(data)
                    if length and _is_password(word.text[-length:], is_open):
                        yield Secret(word.end - length, word.end, "password", word.alphabet.name if is_open else "")

    def among(self, arguments: list[str]) -> dict[int, Secret]:
        """The passwords in a command that is given as a list, each by its place in the list."""
        data = "\0".join(arguments).encode()
        found, place, position = {}, 0, 0
        for secret in sorted(self.find(data, unfinished=False)):
            place += data.count(b"\0", position, secret.start)
            position, offset = secret.start, data.rfind(b"\0", 0, secret.start) + 1
            # A command within one argument is masked with that argument's text.
            if data[secret.end : secret.end + 1] in b"\0":
                found[place] = secret._replace(start=secret.start - offset, end=secret.end - offset)
        return found


def _head_of(program: Program) -> str:
    name, *subcommands = program.names.split()
    return rf"(?:{name})(?:\.exe)?" + "".join(f"{_GAP}(?:{word})" for word in subcommands)


def _words(data: bytes, position: int) -> Iterator[_Word]:
    """Up to the end of the command."""
    syntax = next((each for each in (_IN_JOINED_LIST, _IN_PRINTED_LIST) if each.match(data, position)), _IN_SHELL)
    while word := syntax.match(data, position):
        bare, quote, position = word["bare"], word["quote"], word.end()
        if quote is not None:
            yield _Word(bare + word["quoted"], word.end("quoted"), _alphabet_in(quote))
        elif text := bare.rstrip(b";)"):
            yield _Word(text, word.start("bare") + len(text), Alphabet.SHELL_WORD)
        if _OPERATOR.search(bare):
            return


def _alphabet_in(quote: bytes) -> Alphabet:
    if len(quote) > 1:
        return Alphabet.IN_ESCAPED_QUOTES
    return Alphabet.IN_SINGLE_QUOTES if quote == b"'" else Alphabet.IN_DOUBLE_QUOTES


def _passwords(program: Program, words: Iterator[_Word]) -> Iterator[tuple[_Word, int]]:
    """Each of the program's own words, and how much of its end is a password."""
    previous = b""
    for word in words:
        is_option = word.text.startswith(b"-")
        if program.runs_another and not is_option and not re.fullmatch(program.runs_another.encode(), previous):
            return
        value = b""
        if program.apart and not is_option and re.fullmatch(program.apart.encode(), previous):
            value = word.text
        elif program.joined and (option := re.match(program.joined.encode(), word.text)):
            value = word.text[option.end() :]
        if program.after:
            value = value.partition(program.after.encode())[2]
        if program.whole and not is_option and re.fullmatch(program.whole.encode(), previous):
            value = word.text
        yield word, len(value)
        previous = word.text


def _is_password(value: bytes, is_open: bool) -> bool:
    # A usage line has `-p[password]`, and a container can be named after its program and publish a port.
    return (
        not value.startswith(b"[") and not _PORTS.fullmatch(value) and is_secret(Name.PASSWORD, value, is_open=is_open)
    )


COMMANDS = Commands()
# In a flattened value, the list of arguments can lie far from its program's name.
SIGN = "\\x00(?:" + "|".join(each.names.split()[-1] for each in PROGRAMS if " " in each.names) + ")\\x00-"
