"""Reading a copy of a body as it passes: its compression, and its JSON or server-sent events."""

import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from runreel.errors import InvalidInput, LimitExceeded
from runreel.schema.values import Json, clean, parse

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MOST_BYTES = 256 * 2**20
ENCODINGS = ("gzip", "x-gzip", "deflate", "zstd", "identity")
DONE = "[DONE]"
_LINE_END = re.compile(rb"\r\n|\n|\r")


class Decompressor:
    def __init__(self, encoding: str) -> None:
        self._encoding = encoding.strip().lower() or "identity"
        self._frame: Any = None
        self._room = MOST_BYTES

    def take(self, data: bytes) -> bytes:
        if self._encoding not in ENCODINGS:
            raise InvalidInput(f"The body is compressed with {self._encoding}, which Runreel cannot read.")
        if self._encoding == "identity":
            return self._counted(data)
        pieces = []
        try:
            while data:
                if self._frame is None or self._frame.eof:
                    # With 32 added, zlib takes either header.
                    is_zstd = self._encoding == "zstd"
                    self._frame = zstd.ZstdDecompressor() if is_zstd else zlib.decompressobj(32 + zlib.MAX_WBITS)
                pieces.append(self._counted(self._frame.decompress(data, self._room + 1)))
                data = self._frame.unused_data
        except (zlib.error, zstd.ZstdError) as error:
            raise InvalidInput(f"The {self._encoding} body cannot be read: {error}") from None
        return b"".join(pieces)

    def _counted(self, data: bytes) -> bytes:
        self._room -= len(data)
        if self._room < 0:
            raise LimitExceeded(f"The body is larger than the {MOST_BYTES // 2**20} MiB that are recorded.")
        return data


def json_in(data: bytes) -> Json:
    return clean(parse(data))


class EventStream:
    """Gives the JSON of each server-sent event, or `DONE`, however the bytes are cut."""

    def __init__(self) -> None:
        self._unended: list[bytes] = []
        self._data: list[bytes] = []
        self._ended_in_cr = False

    def take(self, piece: bytes) -> Iterator[Json]:
        if not piece:
            return
        *lines, rest = _LINE_END.split(piece.removeprefix(b"\n") if self._ended_in_cr else piece)
        self._ended_in_cr = piece.endswith(b"\r")
        for line in lines:
            whole, self._unended = b"".join([*self._unended, line]).removeprefix(b"\xef\xbb\xbf"), []
            if whole.startswith(b"data:"):
                self._data.append(whole[5:])
            elif whole.startswith(b"{") or (self._data and whole.startswith((b" ", b"}"))):
                # Gemini sends an error in the middle of a stream as bare JSON.
                self._data.append(whole)
            elif not whole:
                yield from self._event()
        self._unended.append(rest)

    def end(self) -> Iterator[Json]:
        """Some servers leave out the last blank line."""
        return self.take(b"\r\r")

    def _event(self) -> Iterator[Json]:
        data, self._data = b"\n".join(self._data).strip(), []
        try:
            yield DONE if data == DONE.encode() else json_in(data)
        except InvalidInput:
            # A keep-alive, or the half of an event that a broken stream ends in.
            return
