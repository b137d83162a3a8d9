"""daphne, with what it lacks: a body limit, back-pressure, and a graceful stop."""

import asyncio
import io
import json
import time
from collections.abc import Callable
from typing import Any

import daphne.server  # isort: skip (it installs the reactor that the other imports use)
from daphne import http_protocol
from daphne.endpoints import build_endpoint_description_strings
from django.conf import settings
from prometheus_client import Gauge
from twisted.internet.defer import Deferred

from events_app.api.socket import TRY_AGAIN
from runreel.errors import RunreelError, Unavailable
from sessions_app.errors import too_large

_DRAIN_CHECK_SECONDS = 0.02
# Room for the multipart wrapping of a file that is itself within the limit.
_ENVELOPE_BYTES = 2**16
_SLOW_READERS = Gauge("runreel_slow_readers", "Sockets and downloads that are waiting for their client to read.")


class LimitedRequest(http_protocol.WebRequest):
    """Refuses an oversized body as it arrives. daphne alone would buffer all of it before Django saw the request."""

    _refused = False

    def __init__(self, *arguments: Any) -> None:
        # Twisted would parse a form or an upload on the event loop, for a result that nothing reads.
        super().__init__(*arguments, parsePOSTFormSubmission=False)

    def gotLength(self, length: int | None) -> None:
        # Twisted would spool a large body to a file, before it is redacted.
        self.content = io.BytesIO()
        path = self.channel._path.partition(b"?")[0].rstrip(b"/")
        is_upload = path.endswith((b"/blobs", b"/import", b"/upload"))
        self._limit_name = "RUNREEL_MAX_FILE_BYTES" if is_upload else "RUNREEL_MAX_REQUEST_BYTES"
        self._room = getattr(settings, self._limit_name) + (_ENVELOPE_BYTES if is_upload else 0)
        if length is not None and length > self._room:
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        if self._refused:
            return
        if self.content.tell() + len(data) > self._room:
            self._refuse()
        else:
            self.content.write(data)

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self._refused:
            self.channel.loseConnection()
        elif self.channel.factory.server.is_stopping:
            stopping = Unavailable("This server is stopping. Send the request again.")
            self._answer(b"503 Service Unavailable\r\nRetry-After: 1", stopping)
            self.channel.loseConnection()
        else:
            super().requestReceived(command, path, version)

    def _refuse(self) -> None:
        self._refused, self.content = True, io.BytesIO()
        self.requestHeaders.removeHeader(b"expect")
        self._answer(b"413 Content Too Large", too_large(self._limit_name))
        # Closing at once would reset the connection under a client that is still sending, and it would miss the reply.
        asyncio.get_event_loop().call_later(10, self.channel.transport.abortConnection)

    def _answer(self, status: bytes, error: RunreelError) -> None:
        body = json.dumps({"error": {"code": error.code, "message": str(error)}}).encode()
        head = b"HTTP/1.1 %s\r\nContent-Type: application/json\r\nConnection: close\r\n" % status
        self.channel.transport.write(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body))


class Server(daphne.server.Server):
    is_stopping = False

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        """Make a sender wait for a slow reader, so that what it has not read does not pile up in memory."""
        await super().handle_reply(protocol, message)
        if not (message.get("more_body") or message["type"] == "websocket.send"):
            return
        transport = protocol.transport
        began = time.monotonic()
        with _SLOW_READERS.track_inprogress():
            while getattr(transport, "producerPaused", False) and transport.connected:
                waited = time.monotonic() - began
                if waited > settings.RUNREEL_SLOW_READER_SECONDS:
                    transport.abortConnection()
                    return
                # A quick reader needs only a millisecond or two.
                await asyncio.sleep(min(waited / 4, _DRAIN_CHECK_SECONDS))

    def listen_success(self, port: Any) -> None:
        self.port = port
        super().listen_success(port)

    def kill_all_applications(self) -> Deferred:
        """Twisted waits for this when it is told to stop."""
        return Deferred.fromFuture(asyncio.ensure_future(self._drain()))

    async def _drain(self) -> None:
        """Take no more requests, send viewers elsewhere, and finish the requests that are under way."""
        self.is_stopping = True
        if port := getattr(self, "port", None):
            port.stopListening()
        for protocol in self._at_work():
            if not isinstance(protocol, LimitedRequest) and protocol.state == protocol.STATE_OPEN:
                protocol.serverClose(code=TRY_AGAIN)
        deadline = time.monotonic() + settings.RUNREEL_SHUTDOWN_SECONDS
        while any(isinstance(each, LimitedRequest) for each in self._at_work()) and time.monotonic() < deadline:
            await asyncio.sleep(_DRAIN_CHECK_SECONDS)
        # Lets the last replies leave their buffers.
        await asyncio.sleep(_DRAIN_CHECK_SECONDS * 5)
        tasks = list(self._at_work().values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _at_work(self) -> dict[Any, asyncio.Future]:
        tasks = {protocol: details.get("application_instance") for protocol, details in self.connections.items()}
        return {protocol: task for protocol, task in tasks.items() if task and not task.done()}

    def listen_error(self, failure: Any) -> None:
        self.failure = failure.getErrorMessage()
        self.stop()


def run(application: Any, host: str, port: int, on_ready: Callable[[int], None]) -> str | None:
    """Serve until stopped. `on_ready` runs on the event loop, with the port. Returns why, if it could not listen."""
    http_protocol.WebRequest = LimitedRequest
    behind_proxy = settings.RUNREEL_BEHIND_PROXY
    server: Server = Server(
        application,
        endpoints=build_endpoint_description_strings(host=host, port=port),
        request_buffer_size=2**20,
        proxy_forwarded_address_header="X-Forwarded-For" if behind_proxy else None,
        proxy_forwarded_proto_header="X-Forwarded-Proto" if behind_proxy else None,
        server_name="runreel",
        ready_callable=lambda: asyncio.get_event_loop().call_soon(lambda: on_ready(server.listening_addresses[0][1])),
    )
    server.run()
    return getattr(server, "failure", None)
