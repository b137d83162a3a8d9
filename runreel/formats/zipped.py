"""Opens a zip within limits."""

import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from runreel import archive
from runreel.errors import InvalidInput, LimitExceeded
from runreel.formats.packing import zstd

# Both can read members that are compressed with Zstandard.
if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

MAX_MEMBER_BYTES = 256 * 2**20
_MAX_UNPACKED_BYTES = 16 * MAX_MEMBER_BYTES


class Archive:
    def __init__(self, stream: IO[bytes]) -> None:
        with _zip_errors():
            self._zip = zipfile.ZipFile(stream)
        self._room = _MAX_UNPACKED_BYTES
        self._folder = ""
        self.names: list[str] = self._zip.namelist()

    def lines(self) -> IO[bytes]:
        """The log, also if the export was unpacked into a folder and zipped again."""
        names = [name for name in self.names if name.rpartition("/")[2] == archive.LINES_NAME]
        if not names:
            raise InvalidInput(f"The zip has no {archive.LINES_NAME}, so it is not a Runreel export. Unpack it first.")
        self._folder = names[0].removesuffix(archive.LINES_NAME)
        entry = self._entry(archive.LINES_NAME)
        with _zip_errors():
            # Read through once, so that a damaged zip is refused before any of it is imported.
            (lines := self._zip.open(entry)).seek(0, io.SEEK_END)
        return cast(IO[bytes], io.BufferedReader(cast(io.RawIOBase, lines), 2**18))

    def member(self, name: str) -> bytes:
        entry = self._entry(name)
        with _zip_errors(), self._zip.open(entry) as stream:
            return stream.read(entry.file_size)

    def _entry(self, name: str) -> zipfile.ZipInfo:
        entry = self._zip.getinfo(self._folder + name)
        self._room -= entry.file_size
        if entry.file_size > MAX_MEMBER_BYTES or self._room < 0:
            raise LimitExceeded(
                f"A zip may unpack to {MAX_MEMBER_BYTES // 2**20} MiB a file, and 16 times that in all."
            )
        return entry


@contextmanager
def _zip_errors() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, zstd.ZstdError, EOFError, RuntimeError, ValueError, OSError) as error:
        raise InvalidInput(f"The zip cannot be read: {error}") from None
