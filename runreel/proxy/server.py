"""The proxy: uvicorn on a loopback port, in a background thread."""

import asyncio
import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Self

import anyio.lowlevel
import httpx
import uvicorn

from runreel.errors import Unavailable
from runreel.proxy.outbound import Outbound, no_proxy_variables
from runreel.proxy.relay import BrokenReply, Relay
from runreel.proxy.responding import Responder
from runreel.proxy.routes import VENDORS, Kind
from runreel.proxy.scribe import Scribe
from runreel.proxy.upstreams import Upstreams
from runreel.recording.base_recorder import BaseRecorder

_THREAD_NAME = "runreel-proxy"
# Longer than any client keeps a connection, so that none is closed under a request.
_KEEP_ALIVE_SECONDS = 3600
_STOPPING_SECONDS = 2


class Proxy:
    """Within its `with`, a program that has `environment` is recorded. With `offline`, nothing is forwarded."""

    def __init__(
        self,
        recorder: BaseRecorder,
        responder: Responder | None = None,
        upstreams: Iterable[str] = (),
        environ: Mapping[str, str] = os.environ,
        offline: bool = False,
    ) -> None:
        self.environ, self._is_offline = dict(environ), offline
        # asyncio turns off Nagle's delay only if the protocol is named.
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        try:
            self._socket.bind(("127.0.0.1", 0))
            self._socket.listen(socket.SOMAXCONN)
            self._origin = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
            self.upstreams = Upstreams(self._origin, upstreams, self.environ)
            self.environment = self.upstreams.variables() | no_proxy_variables(self.environ)
            self.check_dotenv(Path(".env"), *VENDORS)
        except BaseException:
            self._socket.close()
            raise
        self.scribe = Scribe(recorder)
        self._relay = Relay(self.upstreams, None if offline else Outbound(self.environ), self.scribe, responder)
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name=_THREAD_NAME, daemon=True)
        self._has_started = threading.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stop: Callable[[], object] | None = None

    @property
    def calls(self) -> int:
        return self.scribe.counts[Kind.MODEL] + self.scribe.counts[Kind.EMBEDDINGS]

    @property
    def failed_calls(self) -> int:
        """Complete once the proxy has stopped."""
        return self.scribe.ledger.failed_calls

    def check_dotenv(self, path: Path, *vendors: str) -> None:
        if not self._is_offline:
            self.upstreams.check_dotenv(path, vendors)

    def hook(self, answer: Callable[[bytes], bytes]) -> str:
        """A secret URL at which an agent's extension can ask something."""
        self._relay.hooks[secret := secrets.token_hex(16)] = answer
        return f"{self._origin}/{secret}"

    def flush(self) -> None:
        """Wait until what has passed is in the log."""
        # A client can have a reply's last bytes before the loop has handed them to the scribe.
        if self._loop and self._thread.is_alive():
            self._loop.call_soon_threadsafe((caught_up := threading.Event()).set)
            caught_up.wait(_STOPPING_SECONDS)
        self.scribe.flush()

    def __enter__(self) -> Self:
        # The access log would hold the secret prefix, and any key in a query.
        for name in ("uvicorn.error", "uvicorn.access"):
            logging.getLogger(name).addFilter(_is_worth_logging)
        self._thread.start()
        self._has_started.wait()
        if self._stop is None:
            raise Unavailable("The proxy could not be started.")
        return self

    def __exit__(self, *_: object) -> None:
        if self._stop:
            self._stop()
        self._thread.join()
        self._socket.close()
        self.scribe.close()

    async def _serve(self) -> None:
        self._loop = loop = asyncio.get_running_loop()
        stopping = asyncio.Event()
        try:
            server = uvicorn.Server(_config_for(self._relay))
            serving = asyncio.create_task(server.serve([self._socket]))
            # httpx would load anyio's back end during the first call.
            await anyio.lowlevel.checkpoint()
            while not (server.started or serving.done()):
                await asyncio.sleep(0)
            self._stop = (lambda: loop.call_soon_threadsafe(stopping.set)) if server.started else None
        finally:
            self._has_started.set()
        if server.started:
            if outbound := self._relay.outbound:
                for vendor in VENDORS:
                    outbound.prepare(httpx.URL(self.upstreams.url_of(vendor)))
            await stopping.wait()
            # uvicorn's own way to stop takes 0.2 s, and waits for any call that a stray child has left open.
            serving.cancel()
            for listener in server.servers:
                listener.close()
            for connection in list(server.server_state.connections):
                connection.transport.abort()
            await asyncio.wait([serving, *server.server_state.tasks], timeout=_STOPPING_SECONDS)
        if self._relay.outbound:
            await self._relay.outbound.close()


def _config_for(relay: Relay) -> uvicorn.Config:
    return uvicorn.Config(
        relay,
        interface="asgi3",
        http="h11",
        ws="none",
        lifespan="off",
        workers=1,
        log_config=None,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """The terminal is the command's. A refused WebSocket or a broken reply is the client's to report."""
    error = record.exc_info[1] if record.exc_info else None
    return record.threadName != _THREAD_NAME or (record.levelno >= logging.ERROR and not isinstance(error, BrokenReply))
