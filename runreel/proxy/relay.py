"""The proxy's ASGI application. Bytes pass first, and are handed to the scribe after."""

import asyncio
import base64
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, MutableMapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import httpx

from runreel.proxy.bodies import ENCODINGS
from runreel.proxy.outbound import FAULTS, TIMEOUT, Outbound
from runreel.proxy.peers import is_own_user
from runreel.proxy.responding import Call, Forward, Responder, Serve, refusal
from runreel.proxy.routes import OPENAI, Kind, Route, route_of
from runreel.proxy.scribe import Scribe, Tap
from runreel.proxy.upstreams import Upstream, Upstreams
from runreel.recording.faults import warn_once
from runreel.recording.jsonable import describe_error
from runreel.schema.values import dump_ascii

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Headers = Iterable[tuple[bytes, bytes]]

_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding "
    b"upgrade http2-settings expect host".split()
)


class BrokenReply(Exception):
    """Raised to the server, which then drops the connection, so that the client sees the break too."""


class Relay:
    def __init__(
        self, upstreams: Upstreams, outbound: Outbound | None, scribe: Scribe, responder: Responder | None
    ) -> None:
        """With no `outbound`, nothing is forwarded."""
        self.upstreams, self.outbound, self.scribe, self.responder = upstreams, outbound, scribe, responder
        # By secret: what an agent's extension may call, with a body, for a reply.
        self.hooks: dict[str, Callable[[bytes], bytes]] = {}

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        secret, slash, rest = scope["raw_path"].decode("latin-1").removeprefix("/").partition("/")
        path, query = slash + rest, scope["query_string"].decode("latin-1")
        upstream = self.upstreams.find(secret)
        vendor = upstream.vendor if upstream else OPENAI
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        call = Call(Route(Kind.OTHER), vendor, scope["method"], unquote(path), query, headers)
        passage = _Passage(self, call, scope["headers"], receive, send)
        with suppress(_HungUp):
            if hook := self.hooks.get(secret):
                await passage.serve(Serve(await asyncio.to_thread(hook, await passage.whole_body())))
            elif not (upstream and (target := upstream.target(path, query, headers)) and _may_use(upstream, scope)):
                await passage.serve(refusal(call, "This is not an address that Runreel's proxy gave out.", 403))
            elif headers.get("upgrade", "").lower() == "websocket":
                # On this status Codex changes to HTTP at once.
                self.scribe.note_passed("WebSocket", call.path)
                await passage.serve(refusal(call, "Runreel records HTTP, and not WebSockets.", 426))
            else:
                call.path = target.path
                call.route = route_of(call.method, call.path, vendor)
                await passage.run(target)


def _may_use(upstream: Upstream, scope: Message) -> bool:
    return not upstream.is_exposed or is_own_user(scope["client"][1], scope["server"][1])


class _HungUp(Exception):
    pass


class _Passage:
    """One request and its reply."""

    def __init__(self, relay: Relay, call: Call, headers: Headers, receive: Receive, send: Send) -> None:
        self._relay, self._call, self._headers, self._receive, self._send = relay, call, headers, receive, send
        self._tap = Tap(None, call, "")
        self._has_body = asyncio.Event()
        self._is_answered = False

    async def run(self, target: httpx.URL) -> None:
        if self._call.route.kind != Kind.OTHER:
            self._call.content = await self.whole_body()
        self._tap = self._relay.scribe.tap(self._call, target.host)
        answering = asyncio.current_task()
        watching = asyncio.create_task(self._stop_on_hang_up(answering))
        try:
            await self._answer(target)
        except asyncio.CancelledError:
            self._tap.end(is_cut_short=True)
        finally:
            watching.cancel()

    async def _stop_on_hang_up(self, answering: asyncio.Task[Any] | None) -> None:
        """Or the provider would go on writing, and charging for, a reply that nobody reads."""
        await self._has_body.wait()
        await self._receive()
        # The server reports the end of a reply in the same way.
        if answering and not self._is_answered:
            answering.cancel()

    async def _answer(self, target: httpx.URL) -> None:
        decision = await self._decide()
        self._tap.fields = decision.fields
        if isinstance(decision, Serve):
            await self.serve(decision)
        elif outbound := self._relay.outbound:
            await self._forward(outbound, self._outgoing(target, decision))
        else:
            await self.serve(refusal(self._call, "Runreel contacts no provider in this run."))

    async def _decide(self) -> Serve | Forward:
        if self._relay.responder is None:
            return Forward()
        try:
            return await asyncio.to_thread(self._relay.responder, self._call)
        except Exception as error:
            warn_once((Relay, type(error)), problem := f"A call could not be answered. {describe_error(error)}")
            return refusal(self._call, f"Runreel: {problem}")

    async def _pieces(self) -> AsyncIterator[bytes]:
        while not self._has_body.is_set():
            message = await self._receive()
            if message["type"] != "http.request":
                raise _HungUp
            if not message.get("more_body"):
                self._has_body.set()
            yield message.get("body", b"")

    async def whole_body(self) -> bytes:
        return b"".join([piece async for piece in self._pieces()])

    def _outgoing(self, target: httpx.URL, decision: Forward) -> httpx.Request:
        call, headers = self._call, httpx.Headers(_end_to_end(self._headers))
        content = call.content if decision.body is None else dump_ascii(decision.body)
        if call.route.kind == Kind.OTHER:
            if "transfer-encoding" in call.headers:
                headers["transfer-encoding"] = "chunked"
        else:
            if content or call.method == "POST":
                headers["content-length"] = str(len(content))
            offered = headers.get_list("accept-encoding", split_commas=True)
            readable = [each for each in offered if each.partition(";")[0].strip().lower() in ENCODINGS]
            headers["accept-encoding"] = ", ".join(readable) or "identity"
        if decision.body is not None:
            headers.pop("content-encoding", None)
        if target.userinfo:
            headers["authorization"] = (
                f"Basic {base64.b64encode(f'{target.username}:{target.password}'.encode()).decode()}"
            )
        headers.update(decision.headers)

        async def body() -> AsyncIterator[bytes]:
            async for piece in self._pieces():
                yield piece
            yield content
            self._tap.begin_soon()

        sent = [(b"host", target.netloc), *headers.raw]
        return httpx.Request(call.method, target, headers=sent, stream=_Stream(body()), extensions={"timeout": TIMEOUT})

    async def _forward(self, outbound: Outbound, request: httpx.Request) -> None:
        try:
            response = await outbound.send(request)
        except FAULTS as error:
            cause = str(error) or type(error).__name__
            problem = f"Runreel's proxy could not reach {outbound.describe(request.url)}: {cause}"
            await self.serve(refusal(self._call, problem, 502))
            return
        try:
            await self._reply(response.status_code, _end_to_end(response.headers.raw), response.aiter_raw())
        except httpx.HTTPError as error:
            self._tap.end(f"The provider's reply broke off: {str(error) or type(error).__name__}")
            raise BrokenReply from error
        finally:
            await response.aclose()

    async def serve(self, reply: Serve) -> None:
        headers = [(name.encode(), value.encode()) for name, value in reply.headers.items()]
        if isinstance(reply.body, bytes):
            headers.append((b"content-length", b"%d" % len(reply.body)))

        async def pieces() -> AsyncIterator[bytes]:
            for piece in [reply.body] if isinstance(reply.body, bytes) else reply.body:
                yield piece

        await self._reply(reply.status, headers, pieces())

    async def _reply(self, status: int, headers: Headers, pieces: AsyncIterator[bytes]) -> None:
        await self._send({"type": "http.response.start", "status": status, "headers": headers})
        self._tap.open_reply(status, {name.decode().lower(): value.decode("latin-1") for name, value in headers})
        async for piece in pieces:
            await self._send({"type": "http.response.body", "body": piece, "more_body": True})
            self._tap.take(piece)
        self._is_answered = True
        self._tap.end()
        await self._send({"type": "http.response.body"})


class _Stream(httpx.AsyncByteStream):
    def __init__(self, pieces: AsyncIterator[bytes]) -> None:
        self._pieces = pieces

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._pieces


def _end_to_end(headers: Headers) -> list[tuple[bytes, bytes]]:
    listed = b",".join(value for name, value in headers if name.lower() == b"connection")
    dropped = _HOP_BY_HOP | {name.strip() for name in listed.lower().split(b",")}
    return [(name, value) for name, value in headers if name.lower() not in dropped]
