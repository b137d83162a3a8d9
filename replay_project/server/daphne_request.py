"""Refuses a request as it arrives. daphne alone would take in all of any body, in plain, before Django saw it."""

import asyncio
import io
import json
import logging
from http import HTTPStatus
from typing import IO, Any
from urllib.parse import unquote

from daphne import http_protocol
from django.conf import settings

from replay_project.server.pools import is_upload, pool_for
from runreel.errors import LimitExceeded, RunreelError, Unavailable
from sessions_app.api.body import ENVELOPE_BYTES
from sessions_app.errors import describe, too_large
from sessions_app.scratch import IN_MEMORY_BYTES, scratch_file

logger = logging.getLogger(__name__)

_LINGER_SECONDS = 10


class LimitedRequest(http_protocol.WebRequest):
    body: IO[bytes]
    _refusal: RunreelError | None = None
    _is_answered = False
    _held_bytes = 0

    def __init__(self, *arguments: Any) -> None:
        # Twisted would parse a form or an upload on the event loop, for a result that nothing reads.
        super().__init__(*arguments, parsePOSTFormSubmission=False)

    def gotLength(self, length: int | None) -> None:
        self._is_small = length is not None and length <= IN_MEMORY_BYTES
        # daphne copies `content` to the application. It stays empty, and `body` is handed over instead.
        self.content, self.body = io.BytesIO(), io.BytesIO() if self._is_small else scratch_file()
        path = unquote(self.channel._path.partition(b"?")[0].decode("latin-1"))
        headers = {name.lower(): values[-1] for name, values in self.requestHeaders.getAllRawHeaders()}
        self._pool = pool_for(self.channel._command.decode("latin-1"), path, headers)
        self._limit_name = "RUNREEL_MAX_FILE_BYTES" if is_upload(path) else "RUNREEL_MAX_REQUEST_BYTES"
        self._room = getattr(settings, self._limit_name) + ENVELOPE_BYTES * is_upload(path)
        try:
            if self.server.is_short_of_files(self.channel.transport):
                self._is_small = False
                raise self._pool.refusal("open files")
            self._check_size(length or 0)
            if b"upgrade" not in headers and not path.startswith(settings.STATIC_URL):
                self._pool.check_room()
        except RunreelError as refusal:
            self._refuse(refusal)

    def handleContentChunk(self, data: bytes) -> None:
        if self._refusal:
            return
        try:
            self._check_size(len(data))
            self.body.write(data)
        except RunreelError as refusal:
            self._refuse(refusal)
        except OSError as error:
            logger.warning("A request's body could not be kept: %s", error)
            self._refuse(Unavailable("The server is out of room. Send the request again."))
        else:
            self._held_bytes += len(data)
            self._pool.count_bytes(len(data))

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self.server.is_stopping and not self._refusal:
            self._is_small = False
            self._refuse(Unavailable("This server is stopping. Send the request again."))
        if self._is_answered:
            self.channel.loseConnection()
        else:
            super().requestReceived(command, path, version)

    def process(self) -> None:
        if self._refusal is None:
            super().process()
            return
        status, headers, body = self._reply_to(self._refusal)
        self.setResponseCode(status)
        for name, value in headers.items():
            self.setHeader(name, value)
        self.write(body)
        self.finish()

    def finish(self) -> None:
        self._let_go()
        super().finish()

    def connectionLost(self, reason: Any) -> None:
        self._let_go()
        super().connectionLost(reason)

    def _check_size(self, more: int) -> None:
        if self._held_bytes + more > self._room:
            raise too_large(self._limit_name)
        self._pool.check_bytes(more, self._held_bytes)

    def _let_go(self) -> None:
        if self._held_bytes:
            self._pool.count_bytes(-self._held_bytes)
        self._held_bytes, self.body = 0, io.BytesIO()

    def _refuse(self, refusal: RunreelError) -> None:
        """A small body is let pass, so that the connection can be used again. A large one is not waited for."""
        self._refusal = refusal
        self._let_go()
        if self._is_small:
            return
        self._is_answered = True
        self.requestHeaders.removeHeader(b"expect")
        status, headers, body = self._reply_to(refusal)
        lines = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}",
            *map(": ".join, headers.items()),
            "Connection: close",
        )
        self.channel.transport.write("\r\n".join([*lines, "", ""]).encode() + body)
        # Closing at once would reset the connection under a client that is still sending, and it would miss the reply.
        asyncio.get_event_loop().call_later(_LINGER_SECONDS, self.channel.transport.abortConnection)

    def _reply_to(self, refusal: RunreelError) -> tuple[int, dict[str, str], bytes]:
        body, content_type = json.dumps({"error": describe(refusal)}).encode(), "application/json"
        if "text/html" in (self.getHeader("accept") or ""):
            body, content_type = str(refusal).encode(), "text/plain; charset=utf-8"
        headers = {"Content-Type": content_type, "Content-Length": str(len(body))}
        if isinstance(refusal, LimitExceeded):
            return 413, headers, body
        return 503, headers | {"Retry-After": "2", "Refresh": "3"}, body
