"""Recording, in a thread of its own and in order of arrival, so that it can neither delay a call nor break one."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from runreel.proxy.entries import Entry, Ledger
from runreel.proxy.responding import Call
from runreel.proxy.routes import Kind
from runreel.recording.base_recorder import BaseRecorder
from runreel.recording.faults import never_raises
from runreel.schema.values import Record

_ROUTES_REMEMBERED = 20
_HEAD_START_SECONDS = 0.02


class Scribe:
    def __init__(self, recorder: BaseRecorder) -> None:
        self.ledger = Ledger(recorder)
        self.counts: Counter[Kind] = Counter()
        # The first of the requests that were not recorded, each as its method and path.
        self.passed: dict[str, None] = {}
        self._thread = ThreadPoolExecutor(1, "runreel-scribe")

    def tap(self, call: Call, host: str) -> "Tap":
        self.counts[call.route.kind] += 1
        if call.route.kind == Kind.OTHER:
            self.submit(self.ledger.recorder.keys.learn, call)
            self.note_passed(call.method, call.path)
            return Tap(None, call, host)
        return Tap(self, call, host)

    def note_passed(self, method: str, path: str) -> None:
        if len(self.passed) < _ROUTES_REMEMBERED:
            self.passed[f"{method} {path or '/'}"] = None

    def submit(self, work: Callable[..., Any], *args: Any) -> None:
        # It has been closed.
        with suppress(RuntimeError):
            self._thread.submit(never_raises(work), *args)

    def flush(self) -> None:
        with suppress(RuntimeError):
            self._thread.submit(bool).result()

    def close(self) -> None:
        self._thread.shutdown()


class Tap:
    """Hands one call to the scribe as it happens. With no scribe it does nothing."""

    def __init__(self, scribe: Scribe | None, call: Call, host: str) -> None:
        self.fields: Record = {}
        self._scribe = scribe
        self._entry = Entry(scribe.ledger, call, host) if scribe else None
        self._has_begun = False
        self._head: tuple[int, Mapping[str, str]] | None = None
        self._bytes_left = -1

    def begin_soon(self) -> None:
        """The scribe then works while a slow provider does, and after a quick one's first bytes have passed."""
        asyncio.get_running_loop().call_later(_HEAD_START_SECONDS, self._catch_up)

    def open_reply(self, status: int, headers: Mapping[str, str]) -> None:
        length = headers.get("content-length", "")
        self._bytes_left = int(length) if length.isdecimal() else -1
        self._head = status, headers

    def _catch_up(self) -> None:
        if not self._has_begun:
            self._has_begun = True
            self._submit(Entry.begin, self.fields)
        if self._head:
            self._submit(Entry.open_reply, *self._head)
            self._head = None

    def take(self, piece: bytes) -> None:
        self._catch_up()
        self._submit(Entry.take, piece)
        self._bytes_left -= len(piece)
        # The client has it all, and its next request must find this call ended.
        if self._bytes_left == 0:
            self.end()

    def end(self, error: str | None = None, is_cut_short: bool = False) -> None:
        self._catch_up()
        self._submit(Entry.end, error, is_cut_short)

    def _submit(self, step: Callable[..., None], *args: Any) -> None:
        if self._scribe:
            self._scribe.submit(step, self._entry, *args)
