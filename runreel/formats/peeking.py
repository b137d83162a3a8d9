"""A quick look into a log of JSON lines, without importing it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from runreel.errors import InvalidInput
from runreel.formats.packing import DAMAGE, unpacking
from runreel.schema.values import Json, Record, as_dict, clean, parse

# A small compressed file can hold a line of any length.
_LONGEST_LINE = 64 * 2**20


def lines_with(path: Path, marker: bytes) -> Iterator[Record]:
    """A torn line or an unreadable file is reported when that file is itself read."""
    with suppress(*DAMAGE), path.open("rb") as file:
        stream = unpacking(file) or file
        while line := stream.readline(_LONGEST_LINE):
            if marker in line:
                with suppress(InvalidInput):
                    yield as_dict(parse(line))


def document_at(path: Path) -> Json:
    """A file that is one JSON value; None if it is missing, or is being written."""
    with suppress(OSError, InvalidInput), path.open("rb") as file:
        return clean(parse(file.read(4 * _LONGEST_LINE)))
    return None


def first_record(path: Path) -> Record | None:
    return next(lines_with(path, b""), None)
