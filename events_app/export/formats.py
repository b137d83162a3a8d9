"""The formats that a session can be exported in."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from events_app.export import archive, atif, patch
from events_app.reading.replay import Replay
from runreel.errors import InvalidInput


class Exporter(NamedTuple):
    label: str | Promise
    extension: str
    content_type: str
    # Does its checks when called, and its work as the result is read.
    write: Callable[[Replay], Iterator[bytes]]
    # The same, with each message of the model calls' inputs once.
    compact: Callable[[Replay], Iterator[bytes]] | None = None

    def pieces(self, replay: Replay, compact: bool) -> Iterator[bytes]:
        if not compact:
            return self.write(replay)
        if self.compact is None:
            raise InvalidInput("Only a jsonl or zip export has a compact form.")
        return self.compact(replay)


def _write_otlp(replay: Replay) -> Iterator[bytes]:
    from events_app.export import otlp

    return otlp.write(replay)


# Other apps add theirs when they are loaded.
EXPORTERS: dict[str, Exporter] = {
    "jsonl": Exporter(
        _("JSON lines"),
        "jsonl",
        "application/x-ndjson",
        archive.write_lines,
        partial(archive.write_lines, compact=True),
    ),
    "zip": Exporter(
        _("Zip, with its files"), "zip", "application/zip", archive.write_zip, partial(archive.write_zip, compact=True)
    ),
    "atif": Exporter(_("ATIF trajectory"), "atif.json", "application/json", atif.write),
    "otlp": Exporter(_("OpenTelemetry traces"), "otlp.json", "application/json", _write_otlp),
    "patch": Exporter(_("Changes, as a patch"), "patch", "text/x-diff; charset=utf-8", patch.write),
}
