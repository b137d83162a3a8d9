"""Responses that stream."""

import re
from collections.abc import Iterator
from itertools import chain

from django.http import HttpResponse, HttpResponseBase, HttpResponseNotModified, StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework.request import Request

from events_app.reading.files import VisibleBlob
from events_app.storage import previews
from events_app.storage.content_types import SHOWN_INLINE, safe_content_type
from runreel.schema.values import one_line

_PIECE_BYTES = 256 * 1024
_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


def as_download(response: HttpResponseBase, name: str) -> None:
    printable = "".join(character for character in one_line(name, 150) if character.isprintable())
    response["Content-Disposition"] = content_disposition_header(True, printable.replace("/", "_")) or "attachment"


def blob_response(request: Request, blob: VisibleBlob) -> HttpResponseBase:
    wants_small = "small" in request.GET and blob.content_type.startswith("image/")
    etag = f'"{blob.digest[:32]}-{blob.size}-{wants_small:d}"'
    response: HttpResponseBase
    if etag in request.headers.get("If-None-Match", ""):
        response = HttpResponseNotModified()
    elif wants_small and blob.masked is None and (preview := previews.preview_of(blob.digest)):
        response = HttpResponse(preview, content_type=previews.CONTENT_TYPE)
    else:
        response = _bytes_response(request, blob)
    response["ETag"] = etag
    # The browser asks each time, so that a revoked link loses its images too.
    response["Cache-Control"] = "private, no-cache"
    response["Content-Security-Policy"] = "sandbox; default-src 'none'; media-src 'self'; style-src 'unsafe-inline'"
    return response


def _bytes_response(request: Request, blob: VisibleBlob) -> HttpResponseBase:
    wanted = _range_in(request.headers.get("Range", ""), blob.size)
    if wanted is not None and not wanted:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{blob.size}"})
    part = range(blob.size) if wanted is None else wanted
    is_inline = bool(SHOWN_INLINE.fullmatch(blob.content_type))
    response = StreamingHttpResponse(_pieces(blob, part), content_type=safe_content_type(blob.content_type))
    response["Content-Length"] = len(part)
    response["Accept-Ranges"] = "bytes"
    if wanted is not None:
        response.status_code = 206
        response["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{blob.size}"
    if "name" in request.GET or not is_inline:
        as_download(response, request.GET.get("name") or blob.digest[:12])
    return response


def _range_in(header: str, size: int) -> range | None:
    """The bytes asked for; empty if they lie outside the file; None to send it all."""
    match = _RANGE.fullmatch(header)
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(0, size - int(last)), size)
    return range(int(first), min(size, int(last) + 1) if last else size)


def _pieces(blob: VisibleBlob, part: range) -> Iterator[bytes]:
    def read() -> Iterator[bytes]:
        with blob.open() as stream:
            stream.seek(part.start)
            for start in part[::_PIECE_BYTES]:
                yield stream.read(min(_PIECE_BYTES, part.stop - start))

    # The first is read before the response begins, so that a failure of storage can still be answered as one.
    pieces = read()
    return chain([next(pieces, b"")], pieces)
