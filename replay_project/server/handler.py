"""Django's ASGI handler, on bounded pools of lasting threads. A thread is held only while there is work for it."""

import asyncio
import io
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import IO, Any, cast

from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, get_script_prefix
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.urls import set_script_prefix

from replay_project.server.pools import parties_of, pool_for
from replay_project.server.workers import Overloaded
from runreel.errors import Unavailable
from sessions_app.api.encodings import likely_size
from sessions_app.api.errors import json_error
from sessions_app.cancellation import Abandoned, stopping_on
from sessions_app.scratch import IN_MEMORY_BYTES, scratch_file, size_of

# In the scope: the whole body as a file, from a server that has one. It spares two copies.
BODY = "runreel.body"
_GATHERED_BYTES, _GATHERING_SECONDS = 256 * 1024, 0.1


class Handler(ASGIHandler):
    chunk_size = 2**20

    def load_middleware(self, is_async: bool = False) -> None:
        """The middleware and the views are all synchronous, so they run in one visit to a thread."""
        super().load_middleware(is_async=False)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        pool = pool_for(scope["method"], scope["path"], headers)
        parties = parties_of(pool, scope["path"], (scope.get("client") or [""])[0])
        try:
            with suppress(RequestAborted, Abandoned), pool.admitting(parties):
                await self._serve(scope, receive, send, partial(pool.run, parties=parties))
        except Overloaded as refusal:
            await self.send_response(_try_later(refusal, b"text/html" in headers.get(b"accept", b"")), send)

    async def _serve(self, scope: Any, receive: Any, send: Any, run: Callable[..., Any]) -> None:
        body = await self._body_of(scope, receive)
        has_left = threading.Event()
        departure = asyncio.ensure_future(receive())
        departure.add_done_callback(lambda _: has_left.set())
        # A write is finished even so, since half of one is worse than all of it.
        watching = partial(stopping_on, has_left) if scope["method"] in ("GET", "HEAD") else nullcontext
        try:
            respond = partial(self._respond, scope, body, watching)
            response = await run(respond, size=_unpacked_size(scope, body), may_refuse=True)
            if not response.streaming:
                await self.send_response(response, send)
                return
            try:
                next_piece = partial(_next_piece, iter(response), partial(stopping_on, has_left))
                await self.send_response(_relayed(response, partial(run, next_piece)), send)
            finally:
                await asyncio.shield(run(response.close))
        finally:
            departure.cancel()

    async def _body_of(self, scope: Any, receive: Any) -> IO[bytes]:
        body: IO[bytes] = io.BytesIO()
        while (message := await receive())["type"] == "http.request":
            if isinstance(body, io.BytesIO) and body.tell() > IN_MEMORY_BYTES:
                held, body = body.getvalue(), scratch_file()
                body.write(held)
            body.write(message.get("body", b""))
            if not message.get("more_body"):
                return scope.pop(BODY, body)
        raise RequestAborted

    def _respond(self, scope: Any, body: IO[bytes], watching: Callable[[], AbstractContextManager]) -> HttpResponseBase:
        with body, watching():
            set_script_prefix(get_script_prefix(scope))
            signals.request_started.send(sender=type(self), scope=scope)
            request, refusal = self.create_request(scope, body)
            response = cast(HttpResponseBase, refusal if request is None else self.get_response(request))
        if not response.streaming:
            response.close()
        return response


def _unpacked_size(scope: Any, body: IO[bytes]) -> int:
    encoding = dict(scope["headers"]).get(b"content-encoding", b"").decode("latin-1").lower()
    return likely_size(body, size_of(body), encoding)


def _next_piece(pieces: Iterator[bytes], watching: Callable[[], AbstractContextManager]) -> bytes | None:
    """Small ones are joined, since each costs a hop between threads. None at the end."""
    gathered, deadline = bytearray(), time.monotonic() + _GATHERING_SECONDS
    with watching():
        for piece in pieces:
            gathered += piece
            if len(gathered) >= _GATHERED_BYTES or time.monotonic() > deadline:
                return bytes(gathered)
    return bytes(gathered) or None


def _relayed(response: HttpResponseBase, next_piece: Callable[[], Any]) -> StreamingHttpResponse:
    async def pieces() -> AsyncIterator[bytes]:
        while (piece := await next_piece()) is not None:
            yield piece

    relayed = StreamingHttpResponse(pieces(), status=response.status_code, headers=response.headers)
    relayed.cookies = response.cookies
    return relayed


def _try_later(refusal: Unavailable, is_for_a_page: bool) -> HttpResponse:
    if not is_for_a_page:
        return json_error(503, refusal.code, str(refusal), {"Retry-After": "2"})
    page = "<!doctype html><title>Runreel</title><p>The server is busy. This page will load again in a moment."
    return HttpResponse(page, status=503, headers={"Retry-After": "2", "Refresh": "3"})
