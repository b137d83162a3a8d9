"""Writing recorded text to the user's terminal."""

import json
import re

import click

from runreel.schema.ansi import without_escape_codes
from runreel.schema.values import Json, clean, clean_text

# Control characters but tab and newline, and the marks that reorder text on screen.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text that cannot act on a terminal: colours are dropped, and other control codes are spelt out."""
    plain = without_escape_codes(clean_text(text)).replace("\r\n", "\n")
    return _ACTIVE.sub(lambda control: control[0].encode("unicode_escape").decode(), plain)


def warn(message: str) -> None:
    click.echo(f"Warning: {printable(message)}", err=True)


def print_json(value: Json, indent: int | None = None) -> None:
    """Strict JSON with readable text, in which whatever could act on a terminal is escaped."""
    text = json.dumps(clean(value, max_depth=200), ensure_ascii=False, indent=indent)
    click.echo(_ACTIVE.sub(lambda control: f"\\u{ord(control[0]):04x}", text))
