"""Highlighted listings and diffs."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from django.utils.safestring import SafeString, mark_safe
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from runreel.analysis.edit_places import Excerpt

# Past these, lexers can take seconds, so text is shown plain.
_MOST_HIGHLIGHTED = 100_000
_LONGEST_HIGHLIGHTED_LINE = 1000

_CLASSES = (
    (Token.Comment, "c"),
    (Token.Keyword, "k"),
    (Token.Operator.Word, "k"),
    (Token.Literal.String, "s"),
    (Token.Literal.Number, "n"),
    (Token.Name.Function, "f"),
    (Token.Name.Class, "f"),
    (Token.Name.Tag, "f"),
    (Token.Name.Builtin, "n"),
    (Token.Generic.Heading, "k"),
    (Token.Generic.Subheading, "k"),
)
_HUNK = re.compile(r"@@ -([0-9]{1,9})(?:,[0-9]+)? \+([0-9]{1,9})")
_NUMBERED_LINE = re.compile(r" *([0-9]{1,9})[→\t]")
_PATCH_HEADERS = ("*** ", "diff ", "index ", "Index: ", "====", "\\ ")


class Line(NamedTuple):
    change: str
    number: str
    html: str


@dataclass
class Listing:
    lines: list[Line]
    is_cut: bool

    @property
    def html(self) -> SafeString:
        """A template's loop would take longer for each line than highlighting it does."""
        return mark_safe("".join(map(_line_html, self.lines)))


def _line_html(line: Line) -> str:
    change = f' class="{line.change}"' if line.change else ""
    return f'<div data-n="{line.number}"{change}>{line.html}</div>'


@lru_cache(maxsize=256)
def lexer_named(name: str) -> Lexer | None:
    try:
        return find_lexer_class_by_name(name)(stripnl=False)
    except ClassNotFound:
        return None


def lexer_for(path: str) -> Lexer | None:
    file = PurePosixPath(path[-200:])
    return _lexer_for_name(f"file{file.suffix}" if file.suffix else file.name)


@lru_cache(maxsize=256)
def _lexer_for_name(name: str) -> Lexer | None:
    lexer = find_lexer_class_for_filename(name) if name else None
    return lexer(stripnl=False) if lexer else None


@cache
def _class_of(token: Any) -> str:
    return next((name for kind, name in _CLASSES if token in kind), "")


def highlight(lines: list[str], lexer: Lexer | None) -> list[SafeString]:
    """The HTML of each line."""
    text = "\n".join(lines).replace("\r", "")
    if lexer is None or len(text) > _MOST_HIGHLIGHTED or max(map(len, lines), default=0) > _LONGEST_HIGHLIGHTED_LINE:
        return [mark_safe(html.escape(line)) for line in lines]
    marked = _marked_lines(text, lexer)
    return [mark_safe(line) for line in (*marked, *[""] * len(lines))[: len(lines)]]


# A step's text is shown again in each of its states, and a model's input in each later call.
@lru_cache(maxsize=64)
def _marked_lines(text: str, lexer: Lexer) -> tuple[str, ...]:
    marked = [""]
    for token, value in lexer.get_tokens(text):
        parts = html.escape(value).split("\n")
        if name := _class_of(token):
            parts = [f'<span class="t{name}">{part}</span>' if part.strip() else part for part in parts]
        marked[-1] += parts[0]
        marked += parts[1:]
    return tuple(marked)


def highlight_block(code: str, language: str) -> SafeString:
    return mark_safe("\n".join(highlight(code.split("\n"), lexer_named(language[:40]) if language else None)))


def excerpts_listing(excerpts: Sequence[Excerpt], path: str, most_lines: int) -> Listing:
    """Stretches of a file. One whose place is not known has no numbers."""
    lines: list[Line] = []
    for text, first in excerpts:
        lines += [Line("hunk", "", "⋯")] * bool(lines)
        own = text.removesuffix("\n").split("\n")[: max(0, most_lines + 1 - len(lines))] if text else []
        marked = highlight(own, lexer_for(path))
        lines += (Line("", str(first + at) if first else "", code) for at, code in enumerate(marked))
    return Listing(lines[:most_lines], len(lines) > most_lines)


def listing(text: str, path: str, most_lines: int, is_from_top: bool = True) -> Listing:
    """A file's text. Line numbers that a tool put before each line move to the gutter."""
    lines = text.removesuffix("\n").split("\n")
    shown = lines[:most_lines]
    prefixes = [_NUMBERED_LINE.match(line) for line in shown]
    numbers = [str(number) * is_from_top for number in range(1, len(shown) + 1)]
    if any(prefixes[:2]):
        numbers = [prefix[1] if prefix else "" for prefix in prefixes]
        shown = [line[prefix.end() :] if prefix else line for line, prefix in zip(shown, prefixes, strict=True)]
    marked = highlight(shown, lexer_for(path))
    return Listing([Line("", *line) for line in zip(numbers, marked, strict=True)], len(lines) > most_lines)


def patch_listing(patch: str, path: str, most_lines: int) -> Listing:
    """A unified diff, or an `apply_patch` patch."""
    lines = [line for line in patch.splitlines() if line not in ("*** Begin Patch", "*** End Patch")]
    parsed: list[tuple[str, str, str]] = []
    old = new = 0
    for index, line in enumerate(lines[:most_lines]):
        pair = lines[index : index + 2] if line.startswith("--- ") else lines[max(0, index - 1) : index + 1]
        if line.startswith(("@@", *_PATCH_HEADERS)) or [each[:4] for each in pair] == ["--- ", "+++ "]:
            hunk = _HUNK.match(line)
            old, new = map(int, hunk.groups()) if hunk else (0, 0)
            parsed.append(("hunk", "", line))
            continue
        change = {"+": "added", "-": "removed"}.get(line[:1], "")
        parsed.append((change, str((old if change == "removed" else new) or ""), line[1:]))
        old += bool(old) and change != "added"
        new += bool(new) and change != "removed"
    marked = highlight(["" if change == "hunk" else text for change, _, text in parsed], lexer_for(path))
    shown = [
        Line(change, number, html.escape(text) if change == "hunk" else code)
        for (change, number, text), code in zip(parsed, marked, strict=True)
    ]
    return Listing(shown, len(lines) > most_lines)
