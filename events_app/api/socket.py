"""Live viewers. Each holds a cursor, and on a change or on a timer reads what follows it."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from channels.generic.websocket import AsyncWebsocketConsumer
from channels.layers import get_channel_layer
from django.conf import settings
from django.contrib import auth
from django.db import InterfaceError, OperationalError
from django.http import Http404, QueryDict
from django.utils import translation
from prometheus_client import Gauge

from events_app.api.frames import Frame, next_frame
from events_app.live import changes
from events_app.reading.replay import Replay
from runreel.errors import Unavailable
from runreel.schema.values import clean_text
from sessions_app.access import Caller, access_session
from sessions_app.api.auth import key_in

logger = logging.getLogger(__name__)

# In the scope: runs a function on one of the threads that serve this sort of viewer.
IN_THREAD = "runreel.in_thread"
ACCESS_ENDED = 4404
TRY_AGAIN = 4503
# The backstop for a lost wake-up, and for writers in another process when there is no Redis.
POLL_SECONDS = 1
_PASSING_FAULTS = (OperationalError, InterfaceError, Unavailable)
_VIEWERS = Gauge("runreel_viewers", "Open sockets.")

# Viewers with the same credentials and cursor, woken by the same change, share one read.
_shared_reads: dict[tuple, asyncio.Future[Frame]] = {}


class ReplaySocket(AsyncWebsocketConsumer):
    # The layer is used by `_listen`, so that a failure of Redis costs wake-ups and not the connection.
    channel_layer_alias = "none"

    def open_replay(self) -> Replay:
        """Check the viewer's access, as is done before every read. Raises Http404."""
        raise NotImplementedError

    async def connect(self) -> None:
        self.tasks: list[asyncio.Task] = []
        self.session_name = clean_text(self.scope["url_route"]["kwargs"]["id"]).rstrip("/")
        self.query = QueryDict(self.scope["query_string"].replace(b"%00", b""))
        self.headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        after = self.query.get("after") or "0"
        try:
            replay = await self.scope[IN_THREAD](self.open_replay)
        except Http404:
            replay = None
        except _PASSING_FAULTS:
            # A refused handshake is a 403, which a client would take for an answer about its access.
            await self.accept()
            await self.close(TRY_AGAIN)
            return
        if replay is None or not (after.isascii() and after.isdigit() and len(after) < 10):
            await self.close()
            return
        self.cursor = int(after)
        self.last_wake_up = f"opened-{id(self)}-{time.monotonic()}"
        self.woken = asyncio.Event()
        await self.accept()
        self.tasks = [
            asyncio.create_task(self._listen(changes.group_of(replay.session.pk))),
            asyncio.create_task(self._pump()),
        ]

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            with _VIEWERS.track_inprogress():
                await super().__call__(scope, receive, send)
        finally:
            for task in getattr(self, "tasks", ()):
                task.cancel()

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels would first clean up database connections, on a thread, for every message.
        await getattr(self, message["type"].replace(".", "_"))(message)

    async def _listen(self, group: str) -> None:
        layer = get_channel_layer()
        while True:
            channel = None
            try:
                channel = await layer.new_channel()
                await layer.group_add(group, channel)
                # Anything written before the subscription is read now.
                self._wake(f"joined-{channel}")
                while True:
                    self._wake((await layer.receive(channel))["id"])
            except Exception as error:
                logger.info("A viewer is polling until the channel layer is back: %s", error)
                await asyncio.sleep(POLL_SECONDS * 2)
            finally:
                with suppress(Exception):
                    await layer.group_discard(group, channel)

    def _wake(self, wake_up: str) -> None:
        self.last_wake_up = wake_up
        self.woken.set()

    async def _pump(self) -> None:
        state = None
        while True:
            self.woken.clear()
            try:
                frame = await self._read()
            except Http404:
                await self.close(ACCESS_ENDED)
                return
            except _PASSING_FAULTS:
                await asyncio.sleep(POLL_SECONDS)
            except Exception:
                logger.exception("A live viewer failed.")
                await self.close(4500)
                return
            else:
                if frame.cursor != self.cursor or frame.state != state:
                    await self.send(frame.text)
                self.cursor, state = frame.cursor, frame.state
                if frame.has_more:
                    continue
            await self._wait_for_wake_up()

    async def _wait_for_wake_up(self) -> None:
        # Polls fall on the same tick for every viewer, so that they too can share a read.
        tick = (time.monotonic() // POLL_SECONDS + 1) * POLL_SECONDS
        timer = asyncio.get_running_loop().call_later(tick - time.monotonic(), self._wake, f"tick-{tick}")
        try:
            await self.woken.wait()
        finally:
            timer.cancel()

    async def _read(self) -> Frame:
        options = (self.query.get(name) for name in ("key", "preview", "view", "lang"))
        credentials = (self.headers.get("authorization"), self.headers.get("cookie"))
        identity = (type(self), self.session_name, *credentials, *options, self.cursor, self.last_wake_up)
        if identity not in _shared_reads:
            _shared_reads[identity] = asyncio.ensure_future(
                self.scope[IN_THREAD](partial(self._next_frame, self.cursor))
            )
            _shared_reads[identity].add_done_callback(lambda read: _finish_read(identity, read))
        return await asyncio.shield(_shared_reads[identity])

    def _next_frame(self, cursor: int) -> Frame:
        language = self.query.get("lang", "")
        with translation.override(language if language in dict(settings.LANGUAGES) else settings.LANGUAGE_CODE):
            return next_frame(self.open_replay(), cursor, for_player=self.query.get("view") == "player")

    def caller(self) -> Caller:
        """The member behind this socket, by key or by cookie, as of now."""
        authorization = self.headers.get("authorization", "")
        if (key := key_in(authorization)) and "read" in key.scopes:
            return Caller(key.user, key)
        if not authorization.lower().startswith("bearer") and self._is_own_origin():
            store = import_module(settings.SESSION_ENGINE).SessionStore
            login = store(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
            user = auth.get_user(SimpleNamespace(session=login))  # type: ignore[arg-type]
            if user.is_authenticated:
                return Caller(user)
        raise Http404

    def _is_own_origin(self) -> bool:
        """Any site can make a browser open a socket with our cookies, so the page must be ours."""
        own = {self.headers.get("host"), urlsplit(settings.RUNREEL_PUBLIC_URL).netloc} - {"", None}
        return self.headers.get("origin", "").partition("://")[2] in own


def _finish_read(identity: tuple, read: asyncio.Future[Frame]) -> None:
    del _shared_reads[identity]
    if not read.cancelled():
        # Marks a failure as seen, in case every viewer has left.
        read.exception()


class SessionSocket(ReplaySocket):
    def open_replay(self) -> Replay:
        return Replay(access_session(self.caller(), self.session_name))
