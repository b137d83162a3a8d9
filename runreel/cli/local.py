"""Choosing between a server and this machine's own installation."""

from importlib.metadata import entry_points
from typing import Any

import click

url_option = click.option("--url", envvar="RUNREEL_URL", help="A server to use.  [default: RUNREEL_URL]")


def local_installation() -> Any:
    for point in entry_points(group="runreel.installation"):
        return point.load()()
    raise click.ClickException(
        "Only the recorder is installed here. Set RUNREEL_URL to a server, or install Runreel whole."
    )
