"""Choosing between a server and this machine's own installation."""

from functools import cached_property
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

import click

from runreel.schema.values import Record

if TYPE_CHECKING:
    from runreel.runs.asking import Source

url_option = click.option("--url", envvar="RUNREEL_URL", help="A server to use.  [default: RUNREEL_URL]")


def local_installation() -> Any:
    return _installation_class()()


def _installation_class() -> Any:
    for point in entry_points(group="runreel.installation"):
        return point.load()
    raise click.ClickException(
        "Only the recorder is installed here. Set RUNREEL_URL to a server, or install Runreel whole."
    )


def source_at(url: str | None) -> "Source":
    from runreel.runs.asking import Server

    return Server(url) if url else _LocalSource()


class _LocalSource:
    """Opened at the first question, as an MCP client does not wait long for a server to start."""

    def __init__(self) -> None:
        self._open = _installation_class()

    @cached_property
    def _installation(self) -> Any:
        return self._open()

    @property
    def place(self) -> str:
        return self._installation.place

    def get(self, path: str, query: Record) -> Record:
        return self._installation.get(path, query)
