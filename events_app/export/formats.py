"""The formats that a session can be exported in."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.utils.functional import Promise

from events_app.reading.replay import Replay


class Exporter(NamedTuple):
    label: str | Promise
    extension: str
    content_type: str
    # Does its checks when called, and its work as the result is read.
    write: Callable[[Replay], Iterator[bytes]]


# Other apps add theirs when they are loaded.
EXPORTERS: dict[str, Exporter] = {}
