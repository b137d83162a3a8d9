"""A quick look into a log of JSON lines, without importing it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from runreel.errors import InvalidInput
from runreel.schema.values import Record, as_dict, parse


def lines_with(path: Path, marker: bytes) -> Iterator[Record]:
    """A torn line or an unreadable file is reported when that file is itself read."""
    with suppress(OSError), path.open("rb") as stream:
        for line in stream:
            if marker in line:
                with suppress(InvalidInput):
                    yield as_dict(parse(line))


def first_record(path: Path) -> Record | None:
    return next(lines_with(path, b""), None)
