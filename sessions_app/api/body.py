"""Reads request bodies within the limits."""

import gzip
import io
import zlib
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from rest_framework.request import Request

from runreel.errors import InvalidInput
from sessions_app.errors import too_large


class Upload(NamedTuple):
    data: bytes
    content_type: str


def read_body(request: Request, limit_name: str = "RUNREEL_MAX_REQUEST_BYTES") -> bytes:
    """The body, decompressed. Unlike DRF's stream, Django's `body` also holds a chunked request."""
    limit = getattr(settings, limit_name)
    body = request._request.body
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding == "gzip":
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InvalidInput(f"Content-Encoding says gzip, but the body is not valid gzip: {error}.") from None
    elif encoding != "identity":
        raise InvalidInput("Content-Encoding must be gzip, or absent.")
    if len(body) > limit:
        raise too_large(limit_name)
    return body


def read_upload(request: Request) -> Upload:
    """One file, sent as the raw body or in a multipart form."""
    if not request.content_type.startswith("multipart/form-data"):
        return Upload(read_body(request, "RUNREEL_MAX_FILE_BYTES"), request.content_type)
    body = request._request.body
    meta = request.META | {"CONTENT_LENGTH": str(len(body))}
    try:
        _, files = MultiPartParser(meta, io.BytesIO(body), request._request.upload_handlers).parse()
    except (MultiPartParserError, SuspiciousOperation) as error:
        raise InvalidInput(f"The multipart body is malformed: {error}") from None
    uploads = [upload for _, group in files.lists() for upload in group]
    if len(uploads) != 1:
        raise InvalidInput(f"A multipart body must hold exactly one file; this holds {len(uploads)}.")
    if uploads[0].size > settings.RUNREEL_MAX_FILE_BYTES:
        raise too_large("RUNREEL_MAX_FILE_BYTES", "The file")
    return Upload(uploads[0].read(), uploads[0].content_type or "")
