"""daphne, with what it lacks: limits, back-pressure, and a graceful stop."""

import asyncio
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import daphne.server  # isort: skip (it installs the reactor that the other imports use)
from daphne import http_protocol
from daphne.endpoints import build_endpoint_description_strings
from django.conf import settings
from prometheus_client import Gauge
from twisted.internet.defer import Deferred

from events_app.api.socket import TRY_AGAIN
from replay_project.server.daphne_request import LimitedRequest
from replay_project.server.handler import BODY

_DRAIN_CHECK_SECONDS = 0.02
# For the database, blobs and the like.
_FILES_KEPT_FREE = 150
_MOST_FILES = 65_536
_SLOW_READERS = Gauge("runreel_slow_readers", "Sockets and downloads that are waiting for their client to read.")


class Server(daphne.server.Server):
    is_stopping = False
    most_files = sys.maxsize

    def is_short_of_files(self, transport: Any) -> bool:
        """A new socket gets the lowest free number, so a high one says that nearly all are in use."""
        return transport.fileno() > self.most_files - _FILES_KEPT_FREE

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        if isinstance(protocol, LimitedRequest):
            scope[BODY] = protocol.body
        return super().create_application(protocol, scope)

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


def _raise_file_limit() -> int:
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def run(application: Any, host: str, port: int, on_ready: Callable[[int], None]) -> str | None:
    """Serve until stopped. `on_ready` runs on the event loop, with the port. Returns why, if it could not listen."""
    http_protocol.WebRequest = LimitedRequest
    behind_proxy = settings.RUNREEL_BEHIND_PROXY
    server: Server = Server(
        application,
        endpoints=[f"{each}:backlog=1024" for each in build_endpoint_description_strings(host=host, port=port)],
        # It would cancel a write, such as a long scrub, ten seconds after its client had left.
        application_close_timeout=3600,
        proxy_forwarded_address_header="X-Forwarded-For" if behind_proxy else None,
        proxy_forwarded_proto_header="X-Forwarded-Proto" if behind_proxy else None,
        server_name="runreel",
        ready_callable=lambda: asyncio.get_event_loop().call_soon(lambda: on_ready(server.listening_addresses[0][1])),
    )
    server.most_files = _raise_file_limit()
    server.run()
    return getattr(server, "failure", None)
