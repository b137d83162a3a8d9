"""Logs that are not JSON text: compressed files, databases, archives and prose."""

import codecs
import gzip
import io
import json
import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import IO, ClassVar, cast

from runreel.errors import InvalidInput, LimitExceeded
from runreel.schema.values import Json, Record

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSED_SUFFIXES = (".zst", ".gz")
DAMAGE = (EOFError, OSError, zlib.error, zstd.ZstdError)
_PIECE_BYTES = 2**18


class Packing(ABC):
    """Gives such a file's content as JSON records, for a `Reader`. The file is read again whenever it changes."""

    # How the names of these files end, for the search of a folder.
    endings: ClassVar[tuple[str, ...]]

    @staticmethod
    @abstractmethod
    def holds(stream: IO[bytes]) -> bool:
        """Whether this file, which is open at its start, is one."""

    @staticmethod
    @abstractmethod
    def records(stream: IO[bytes], path: Path | None) -> Iterator[Json]:
        """`path` is None for an upload."""

    @classmethod
    def changed_records(cls, stream: IO[bytes], path: Path | None, versions: Record) -> Iterator[Json]:
        """A file of many runs may note in `versions` what it has given, and leave that out when it is read again."""
        return cls.records(stream, path)


def unpacking(stream: IO[bytes]) -> IO[bytes] | None:
    """None if it is not compressed. Reading a damaged one raises one of `DAMAGE`."""
    stream.seek(0)
    signature = stream.read(4)
    stream.seek(0)
    if not signature.startswith((b"\x28\xb5\x2f\xfd", b"\x1f\x8b")):
        return None
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb") if signature[0] == 0x1F else zstd.ZstdFile(stream))


def decompressed(stream: IO[bytes], limit: int) -> IO[bytes] | None:
    """None if it is not compressed. It is read through once, so that a damaged file is refused before any is used."""
    if (unpacked := unpacking(stream)) is None:
        return None
    try:
        while unpacked.read(_PIECE_BYTES):
            if unpacked.tell() > limit:
                raise LimitExceeded(f"This compressed log may unpack to {limit // 2**20:,} MiB at most.")
    except DAMAGE as error:
        raise InvalidInput(f"The compressed file cannot be read: {error}") from None
    return cast(IO[bytes], io.BufferedReader(cast(io.RawIOBase, unpacked), _PIECE_BYTES))


def as_utf8(stream: IO[bytes], limit: int) -> IO[bytes] | None:
    """None unless it is JSON in UTF-16, as PowerShell redirects output. Split as bytes, only some lines would parse."""
    stream.seek(0)
    encoding = json.detect_encoding(start := stream.read(256))
    if not (encoding.startswith("utf-16") and start.decode(encoding, "replace").lstrip().startswith(("{", "["))):
        return None
    stream.seek(0)
    recoded = io.BytesIO()
    for text in codecs.iterdecode(iter(lambda: stream.read(_PIECE_BYTES), b""), encoding, "replace"):
        if stream.tell() > limit:
            raise LimitExceeded(f"A log in UTF-16 may be {limit // 2**20:,} MiB at most. Convert it to UTF-8.")
        recoded.write(text.encode())
    return recoded
