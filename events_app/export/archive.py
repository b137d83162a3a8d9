"""Writes Runreel's own export format, as JSON lines or as a zip."""

import base64
import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from django.http import Http404

from events_app.models import Citation
from events_app.reading.files import VisibleBlob, access_blob
from events_app.reading.replay import Replay
from runreel import archive
from runreel.schema import blobrefs
from runreel.schema.values import encode

_EVENTS_A_PAGE = 500
# A multiple of three, so that the pieces' base64 can be joined.
_PIECE_BYTES = 3 * 2**17


def _event_lines(replay: Replay) -> Iterator[bytes]:
    """In order of arrival, so that an import gives every event the seq that it had."""
    after, has_more = 0, True
    while has_more:
        following = replay.events().filter(seq__gt=after).order_by("seq")
        page, has_more = replay.read_page(following, _EVENTS_A_PAGE, whole=True, inputs=True)
        for event, _ in page:
            after = event["seq"]
            yield encode(event) + b"\n"


def _header(replay: Replay) -> bytes:
    return encode({archive.HEADER_FIELD: archive.VERSION, "session": replay.summary()}) + b"\n"


def _with_files(replay: Replay) -> Iterator[tuple[bytes, list[VisibleBlob]]]:
    """Each event's line, with the files that it is the first to refer to."""
    unseen = set(Citation.objects.filter(session=replay.session).values_list("digest", flat=True))
    for line in _event_lines(replay):
        files = []
        for _, digest in blobrefs.PATTERN.findall(line.decode()) if unseen and b"blob:" in line else ():
            if digest in unseen:
                unseen.remove(digest)
                with suppress(Http404):
                    files.append(access_blob(replay, digest))
        yield line, files


def _pieces(blob: VisibleBlob) -> Iterator[bytes]:
    with blob.open() as stream:
        yield from iter(lambda: stream.read(_PIECE_BYTES), b"")


def _gathered(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Fewer, larger pieces, since each costs the server a hop between threads."""
    waiting = bytearray()
    for piece in pieces:
        waiting += piece
        if len(waiting) >= _PIECE_BYTES:
            yield bytes(waiting)
            waiting.clear()
    yield bytes(waiting)


def write_lines(replay: Replay) -> Iterator[bytes]:
    def pieces() -> Iterator[bytes]:
        yield _header(replay)
        for line, files in _with_files(replay):
            for blob in files:
                yield f'{{"{archive.BLOB_FIELD}":"{blobrefs.BlobRef(blob.content_type, blob.digest)}","data":"'.encode()
                yield from map(base64.b64encode, _pieces(blob))
                yield b'"}\n'
            yield line

    return _gathered(pieces())


class _Pipe(io.RawIOBase):
    """Takes what the zip writer produces. Being unseekable, it makes that write strictly forwards."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._written += data
        return len(data)

    def take(self) -> bytes:
        taken, self._written = bytes(self._written), bytearray()
        return taken


def write_zip(replay: Replay) -> Iterator[bytes]:
    def pieces() -> Iterator[bytes]:
        pipe, blobs = _Pipe(), []
        with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as output:
            with output.open(archive.LINES_NAME, "w", force_zip64=True) as member:
                member.write(_header(replay))
                for line, files in _with_files(replay):
                    blobs += files
                    refs = (str(blobrefs.BlobRef(blob.content_type, blob.digest)) for blob in files)
                    member.write(b"".join(encode({archive.BLOB_FIELD: ref}) + b"\n" for ref in refs) + line)
                    yield pipe.take()
            for blob in blobs:
                with output.open(archive.blob_name(blob.digest), "w") as member:
                    for piece in _pieces(blob):
                        member.write(piece)
                        yield pipe.take()
        yield pipe.take()

    return _gathered(pieces())
