"""Masks secrets in a file if it is text, whatever type it claims, a piece at a time."""

import codecs
import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import IO

from runreel.redaction import Redactor
from runreel.redaction.masks import mask
from sessions_app.cancellation import stop_if_abandoned
from sessions_app.scratch import scratch_file

SNIFFED_BYTES = 8192
_PIECE_BYTES = 2 * 2**20
# Held back to be scanned again with the next piece. It is longer than any secret.
_OVERLAP = 64 * 1024
# PowerShell redirects output as UTF-16, whose NULs would pass for binary.
_UTF16_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_BINARY_STARTS = (b"%PDF", b"\xff", b"\x89PNG", b"ID3")


def is_binary(start: bytes) -> bool:
    return b"\0" in start[:SNIFFED_BYTES] and start[:2] not in _UTF16_MARKS


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while piece := file.read(_PIECE_BYTES):
        stop_if_abandoned()
        yield piece


def masked_copy(file: IO[bytes], redactor: Redactor, found: Counter[str] | None = None) -> IO[bytes] | None:
    """None if there is nothing to mask. Bytes that are not UTF-8 are kept as they are."""
    file.seek(0)
    if is_binary(start := file.read(SNIFFED_BYTES)):
        return None
    encodings = [_UTF16_MARKS.get(start[:2]), "utf-8", None if start.startswith(_BINARY_STARTS) else "latin-1"]
    for encoding in filter(None, encodings):
        counts: Counter[str] = Counter()
        copy = scratch_file()
        try:
            texts = codecs.iterdecode(pieces_of(file), encoding)
            copy.writelines(text.encode(encoding, "replace") for text in _masked(texts, redactor, counts))
        except UnicodeDecodeError:
            continue
        if found is not None:
            found.update(counts)
        copy.seek(0)
        return copy if counts else None
    return None


def _masked(texts: Iterator[str], redactor: Redactor, found: Counter[str]) -> Iterator[str]:
    waiting = next(texts, "")
    for following in texts:
        # A secret that straddles the join is masked whole, its end being scanned with what came before it.
        done, start = redactor.chunks([waiting, following[:_OVERLAP]], found=found)
        yield redactor.text(done, found) if "[REDACTED:" in done else done
        waiting = start + following[_OVERLAP:]
    yield redactor.text(waiting, found)


def masked_bytes(data: bytes, redactor: Redactor, found: Counter[str] | None = None) -> bytes:
    copy = masked_copy(io.BytesIO(data), redactor, found)
    return data if copy is None else copy.read()


def holds_in_bytes(file: IO[bytes], phrases: Sequence[str], after_each: Callable[[], None] = lambda: None) -> bool:
    """For a file that is not text, and so cannot be masked. What is compressed in it is not seen."""
    spellings = [text.encode(encoding).lower() for text in phrases for encoding in ("utf-8", "utf-16-le")]
    data = b""
    for piece in pieces_of(file) if spellings else ():
        data = (data[-max(map(len, spellings)) :] + piece).replace(mask("hidden").encode(), b"#").lower()
        if any(spelling in data for spelling in spellings):
            return True
        after_each()
    return False
