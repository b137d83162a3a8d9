"""One POST, to an address that was checked. It follows no redirect, uses no proxy, and reads only the reply's head."""

import base64
import http.client
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

import httpx

from events_app.alerts.addresses import Address, PrivateAddress, addresses_of
from events_app.models.alerts import Result
from runreel import __version__

TIMEOUT_SECONDS = 10.0
_CONNECT_SECONDS = 3


class Outcome(NamedTuple):
    result: Result
    status: int | None = None


def post(target: str, body: bytes, headers: dict[str, str]) -> Outcome:
    url, deadline = httpx.URL(target), time.monotonic() + TIMEOUT_SECONDS
    try:
        port = url.port or (443 if url.scheme == "https" else 80)
        with _connected(addresses_of(url), port, deadline) as plain, _cut_off_at(deadline, plain):
            status = _exchange(plain, url, body, headers)
    except PrivateAddress:
        return Outcome(Result.PRIVATE)
    except socket.gaierror:
        return Outcome(Result.UNKNOWN_HOST)
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, TimeoutError) or time.monotonic() >= deadline:
            return Outcome(Result.TIMEOUT)
        return Outcome(Result.TLS if isinstance(error, ssl.SSLError) else Result.UNREACHABLE)
    return Outcome({2: Result.ACCEPTED, 3: Result.REDIRECTED}.get(status // 100, Result.REFUSED), status)


def _connected(addresses: list[Address], port: int, deadline: float) -> socket.socket:
    for address in addresses[:-1]:
        if time.monotonic() + _CONNECT_SECONDS < deadline:
            with suppress(OSError):
                return socket.create_connection((str(address), port), _CONNECT_SECONDS)
    return socket.create_connection((str(addresses[-1]), port), max(deadline - time.monotonic(), 1))


@contextmanager
def _cut_off_at(deadline: float, plain: socket.socket) -> Iterator[None]:
    """A socket's own timeout starts again with each byte, so a receiver that trickles could hold it for ever."""

    def cut_off() -> None:
        with suppress(OSError):
            handle.shutdown(socket.SHUT_RDWR)

    plain.settimeout(TIMEOUT_SECONDS)
    # TLS takes the socket itself over.
    with plain.dup() as handle:
        timer = threading.Timer(deadline - time.monotonic(), cut_off)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _exchange(plain: socket.socket, url: httpx.URL, body: bytes, headers: dict[str, str]) -> int:
    host = url.raw_host.decode()
    own = {"Host": url.netloc.decode(), "Content-Type": "application/json", "User-Agent": f"Runreel/{__version__}"}
    if url.userinfo:
        own["Authorization"] = "Basic " + base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
    with closing(http.client.HTTPConnection(host, url.port or 0)) as connection:
        is_secure = url.scheme == "https"
        connection.sock = httpx.create_ssl_context().wrap_socket(plain, server_hostname=host) if is_secure else plain
        connection.request("POST", url.raw_path.decode(), body, own | headers)
        with connection.getresponse() as reply:
            return reply.status
