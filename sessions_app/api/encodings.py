"""Unpacks a compressed request body a piece at a time, so that its size can be checked as it grows."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from runreel.errors import InvalidInput
from runreel.formats.packing import zstd

_PIECE_BYTES = 2**20
# What a body that does not state its size is taken to grow by. Telemetry repeats itself a great deal.
_USUAL_RATIO = 30


def unpacked_pieces(sent: IO[bytes], encoding: str) -> Iterator[bytes]:
    if encoding not in _READERS:
        raise InvalidInput("Content-Encoding must be gzip, deflate or zstd, or absent.")
    try:
        yield from _READERS[encoding](sent)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise _not_valid(encoding, error) from None


def likely_size(body: IO[bytes], size: int, encoding: str) -> int:
    """Once unpacked, without unpacking it. gzip ends with it."""
    if encoding in ("deflate", "zstd"):
        return size * _USUAL_RATIO
    if encoding != "gzip" or size < 4:
        return size
    body.seek(size - 4)
    stated = int.from_bytes(body.read(4), "little")
    body.seek(0)
    return max(size, stated)


def _not_valid(encoding: str, error: Exception) -> InvalidInput:
    return InvalidInput(f"Content-Encoding says {encoding}, but the body is not valid {encoding}: {error}.")


def _plain(sent: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    return iter(partial(sent.read, _PIECE_BYTES), b"")


def _deflate(sent: IO[bytes]) -> Iterator[bytes]:
    """HTTP's deflate has zlib's header, which some clients leave out."""
    if not (packed := sent.read(_PIECE_BYTES)):
        return
    has_header = packed[0] & 15 == zlib.DEFLATED and int.from_bytes(packed[:2]) % 31 == 0
    unpacker = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    while not unpacker.eof:
        piece = unpacker.decompress(packed, _PIECE_BYTES)
        if not (piece or packed):
            raise EOFError("it is cut short")
        yield piece
        packed = unpacker.unconsumed_tail or sent.read(_PIECE_BYTES)
    if packed or unpacker.unused_data:
        raise zlib.error("more follows its end")


def _zstd(sent: IO[bytes]) -> Iterator[bytes]:
    try:
        yield from iter(partial(zstd.ZstdFile(sent).read, _PIECE_BYTES), b"")
    except zstd.ZstdError as error:
        raise _not_valid("zstd", error) from None


_READERS: dict[str, Callable[[IO[bytes]], Iterator[bytes]]] = {
    "identity": _plain,
    "gzip": lambda sent: _plain(gzip.GzipFile(fileobj=sent, mode="rb")),
    "deflate": _deflate,
    "zstd": _zstd,
}
