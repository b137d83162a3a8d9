"""Writes Runreel's own export format, as JSON lines or as a zip."""

import base64
import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from django.http import Http404

from events_app.export.pieces import gathered
from events_app.models import Citation
from events_app.reading import scores
from events_app.reading.files import VisibleBlob, access_blob
from events_app.reading.replay import Replay
from events_app.storage import message_pool
from runreel import archive
from runreel.schema import blobrefs
from runreel.schema.events import plain
from runreel.schema.values import Record, encode

_EVENTS_A_PAGE = 1000
# A multiple of three, so that the pieces' base64 can be joined.
_PIECE_BYTES = 3 * 2**17


def _records(replay: Replay, compact: bool) -> Iterator[Record]:
    """The events in order of arrival, so that an import gives each the seq that it had. Then the scores."""
    after, written, has_more = 0, 0, True
    while has_more:
        following = replay.events().filter(seq__gt=after).order_by("seq")
        page, has_more = replay.read_page(following, _EVENTS_A_PAGE, whole=True, inputs=not compact)
        # The pool numbers its messages in order of arrival too.
        ranges = (numbers for event, _ in page for numbers in message_pool.all_ranges_of(replay.session, event))
        new = range(written + 1, max((numbers.stop for numbers in ranges), default=0))
        for written, body in replay.messages(new, whole=True):
            yield {archive.MESSAGE_FIELD: written, **body}
        for event, _ in page:
            after = event["seq"]
            yield plain(event)
    yield from scores.as_events(replay)


def _can_be_compact(replay: Replay) -> bool:
    """Otherwise the plain form is as short, and an older Runreel can read it."""
    return replay.session.message_count > 0 and not replay.audience.is_restricted


def _header(replay: Replay, compact: bool) -> bytes:
    version = archive.VERSION if compact else archive.PLAIN_VERSION
    return encode({archive.HEADER_FIELD: version, "session": replay.summary()}) + b"\n"


def _with_files(replay: Replay, compact: bool) -> Iterator[tuple[bytes, list[VisibleBlob]]]:
    """Each line, with the files that it is the first to refer to."""
    unseen = set(Citation.objects.filter(session=replay.session).values_list("digest", flat=True))
    for record in _records(replay, compact):
        line, files = encode(record) + b"\n", []
        for _, digest in blobrefs.PATTERN.findall(line.decode()) if unseen and b"blob:" in line else ():
            if digest in unseen:
                unseen.remove(digest)
                with suppress(Http404):
                    files.append(access_blob(replay, digest))
        yield line, files


def pieces_in(blob: VisibleBlob) -> Iterator[bytes]:
    with blob.open() as stream:
        yield from iter(lambda: stream.read(_PIECE_BYTES), b"")


def write_lines(replay: Replay, compact: bool = False) -> Iterator[bytes]:
    compact = compact and _can_be_compact(replay)

    def pieces() -> Iterator[bytes]:
        yield _header(replay, compact)
        for line, files in _with_files(replay, compact):
            for blob in files:
                yield f'{{"{archive.BLOB_FIELD}":"{blobrefs.BlobRef(blob.content_type, blob.digest)}","data":"'.encode()
                yield from map(base64.b64encode, pieces_in(blob))
                yield b'"}\n'
            yield line

    return gathered(pieces())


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


def write_zip(replay: Replay, compact: bool = False) -> Iterator[bytes]:
    compact = compact and _can_be_compact(replay)

    def pieces() -> Iterator[bytes]:
        pipe, digests = _Pipe(), []
        with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as output:
            with output.open(archive.LINES_NAME, "w", force_zip64=True) as member:
                member.write(_header(replay, compact))
                for line, files in _with_files(replay, compact):
                    digests += [blob.digest for blob in files]
                    refs = (str(blobrefs.BlobRef(blob.content_type, blob.digest)) for blob in files)
                    member.write(b"".join(encode({archive.BLOB_FIELD: ref}) + b"\n" for ref in refs) + line)
                    yield pipe.take()
            # Fetched again, since a link's masked copies would otherwise all be held until now.
            for blob in (access_blob(replay, digest) for digest in digests):
                with output.open(archive.blob_name(blob.digest), "w") as member:
                    for piece in pieces_in(blob):
                        member.write(piece)
                        yield pipe.take()
        yield pipe.take()

    return gathered(pieces())
