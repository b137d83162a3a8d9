"""Replies that may be of any length."""

from collections.abc import Iterable
from itertools import chain

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse

from events_app.export.pieces import PIECE_BYTES, gathered


def streamed_if_long(pieces: Iterable[bytes], content_type: str) -> HttpResponseBase:
    """The first piece is made before the response begins, so that an early failure is still answered as one."""
    remaining = gathered(pieces)
    if len(first := next(remaining)) < PIECE_BYTES:
        return HttpResponse(first, content_type=content_type)
    return StreamingHttpResponse(chain([first], remaining), content_type=content_type)
