"""Connections to upstreams, through the user's own HTTP proxy if there is one."""

import ipaddress
import ssl
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

import httpx

_LOOPBACK = ("127.0.0.1", "localhost")
# The client has its own patience with a slow model, and hangs up when that ends.
TIMEOUT = httpx.Timeout(None, connect=30).as_dict()
# The last two come of an HTTP proxy's address that httpx cannot use.
FAULTS = (httpx.HTTPError, httpx.InvalidURL, OSError, ImportError, ValueError)


def no_proxy_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """Without these, some clients send even a call to loopback through HTTP_PROXY."""
    found = {}
    for name in ("no_proxy", "NO_PROXY"):
        listed = _listed(environ.get(name) or environ.get(name.swapcase(), ""))
        found[name] = "*" if listed == ["*"] else ",".join(dict.fromkeys([*listed, *_LOOPBACK]))
    return found


def proxy_for(url: httpx.URL, environ: Mapping[str, str]) -> str | None:
    def setting(name: str) -> str:
        return (environ.get(name) or environ.get(name.upper(), "")).strip()

    proxy = setting(f"{url.scheme}_proxy") or setting("all_proxy")
    if not proxy or any(_covers(entry.lower(), url) for entry in _listed(setting("no_proxy"))):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _listed(value: str) -> list[str]:
    return value.replace(",", " ").split()


def _covers(entry: str, url: httpx.URL) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    name, port = entry.rpartition("://")[2].lstrip("*."), url.port or (443 if url.scheme == "https" else 80)
    return entry == "*" or any(host.endswith(f".{name}") for host in (f".{url.host}", f".{url.host}:{port}"))


class Outbound:
    """Transports, and no client: a client would add headers, and keep cookies."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._transports: dict[tuple[str, str | None], httpx.AsyncHTTPTransport] = {}

    async def send(self, request: httpx.Request) -> httpx.Response:
        return await self._transport_for(request.url).handle_async_request(request)

    def prepare(self, url: httpx.URL) -> None:
        """While the command starts, so that its first call does not wait for this. That call reports any fault."""
        with suppress(*FAULTS):
            self._transport_for(url)

    def _transport_for(self, url: httpx.URL) -> httpx.AsyncHTTPTransport:
        way = scheme, proxy = url.scheme, proxy_for(url, self._environ)
        if way not in self._transports:
            limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
            # Loading the certificates takes a while, and plain HTTP has no use for them.
            trust = self._trust if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._transports[way] = httpx.AsyncHTTPTransport(verify=trust, proxy=proxy, limits=limits)
        return self._transports[way]

    def describe(self, url: httpx.URL) -> str:
        """With no password, path or query, any of which may be secret."""
        through = " through your HTTP proxy" if proxy_for(url, self._environ) else ""
        return f"{url.scheme}://{url.netloc.decode()}{through}"

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        """Whatever the program itself may have trusted, in Python or in Node."""
        context = httpx.create_ssl_context()
        if not (self._environ.get("SSL_CERT_FILE") or self._environ.get("SSL_CERT_DIR")):
            context.load_default_certs()
        for name in ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"):
            if path := self._environ.get(name):
                with suppress(OSError):
                    context.load_verify_locations(path)
        return context
