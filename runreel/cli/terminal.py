"""Writing recorded text to the user's terminal."""

import codecs
import io
import json
import sys

import click

from runreel.schema.ansi import ACTIVE
from runreel.schema.ansi import printable as printable
from runreel.schema.values import Json, clean, one_line

_STAND_INS = {
    **{"→": "->", "←": "<-", "✓": "+", "✕": "x", "×": "x", "◆": "*", "■": "#", "‖": "||", "│": "|", "≈": "~"},
    **{"≥": ">=", "…": "...", "–": "-", "—": "--", "·": "-", "\u2018": "'", "\u2019": "'", "“": '"', "”": '"'},
}


def allow_any_text() -> None:
    """What the output's encoding lacks, such as ASCII's or cp1252's, gets a stand-in or is spelt out."""
    codecs.register_error("runreel", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="runreel")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(each) or each.encode("unicode_escape").decode() for each in lacking), error.end


def warn(message: str) -> None:
    click.echo(f"Warning: {printable(message)}", err=True)


def print_json(value: Json, indent: int | None = None) -> None:
    """Strict JSON with readable text, in which whatever could act on a terminal is escaped."""
    is_unicode = codecs.lookup(getattr(sys.stdout, "encoding", None) or "ascii").name.startswith("utf")
    text = json.dumps(clean(value, max_depth=200), ensure_ascii=not is_unicode, indent=indent)
    click.echo(ACTIVE.sub(lambda control: f"\\u{ord(control[0]):04x}", text))


def printable_line(text: str | None, limit: int = 110) -> str:
    return one_line(printable(text or ""), limit)
