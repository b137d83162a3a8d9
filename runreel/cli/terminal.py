"""Writing recorded text to the user's terminal."""

import json

import click

from runreel.schema.ansi import ACTIVE
from runreel.schema.ansi import printable as printable
from runreel.schema.values import Json, clean


def warn(message: str) -> None:
    click.echo(f"Warning: {printable(message)}", err=True)


def print_json(value: Json, indent: int | None = None) -> None:
    """Strict JSON with readable text, in which whatever could act on a terminal is escaped."""
    text = json.dumps(clean(value, max_depth=200), ensure_ascii=False, indent=indent)
    click.echo(ACTIVE.sub(lambda control: f"\\u{ord(control[0]):04x}", text))
