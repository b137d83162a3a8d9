"""Reads request bodies within the limits."""

import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple, cast

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from rest_framework.request import Request

from runreel.errors import InvalidInput
from sessions_app.api.encodings import unpacked_pieces
from sessions_app.errors import too_large
from sessions_app.scratch import scratch_file, size_of

# Room for the multipart wrapping of a file that is itself within the limit.
ENVELOPE_BYTES = 2**16


class Upload(NamedTuple):
    file: IO[bytes]
    content_type: str


def _pieces(request: Request, limit_name: str, extra: int = 0) -> Iterator[bytes]:
    """The body, decompressed. Unlike DRF's stream, Django's own also holds a chunked request."""
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    room = getattr(settings, limit_name) + extra
    for piece in unpacked_pieces(cast(IO[bytes], request._request), encoding):
        if (room := room - len(piece)) < 0:
            raise too_large(limit_name)
        yield piece


def read_body(request: Request) -> bytes:
    body = io.BytesIO()
    body.writelines(_pieces(request, "RUNREEL_MAX_REQUEST_BYTES"))
    return body.getvalue()


def read_upload(request: Request) -> Upload:
    """One file, sent as the raw body or in a multipart form."""
    is_form, body = request.content_type.startswith("multipart/form-data"), scratch_file()
    body.writelines(_pieces(request, "RUNREEL_MAX_FILE_BYTES", ENVELOPE_BYTES * is_form))
    meta = request.META | {"CONTENT_LENGTH": str(size_of(body))}
    if not is_form:
        return Upload(body, request.content_type)
    try:
        with body:
            _, files = MultiPartParser(meta, cast(Any, body), request._request.upload_handlers).parse()
    except (MultiPartParserError, SuspiciousOperation) as error:
        raise InvalidInput(f"The multipart body is malformed: {error}") from None
    uploads = [upload for _, group in files.lists() for upload in group]
    if len(uploads) != 1:
        raise InvalidInput(f"A multipart body must hold exactly one file; this holds {len(uploads)}.")
    if uploads[0].size > settings.RUNREEL_MAX_FILE_BYTES:
        raise too_large("RUNREEL_MAX_FILE_BYTES", "The file")
    return Upload(uploads[0].file, uploads[0].content_type or "")
