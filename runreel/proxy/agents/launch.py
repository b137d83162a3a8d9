"""A command about to be run."""

from typing import NamedTuple


class Launch(NamedTuple):
    command: list[str]
    environment: dict[str, str]
