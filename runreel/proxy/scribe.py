"""Recording, in a thread of its own and in order of arrival, so that it can neither delay a call nor break one."""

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


class Scribe:
    def __init__(self, recorder: BaseRecorder) -> None:
        self.ledger = Ledger(recorder)
        self.counts: Counter[Kind] = Counter()
        # The first of the requests that were not recorded, each as its method and path.
        self.passed: dict[str, None] = {}
        self._thread = ThreadPoolExecutor(1, "runreel-scribe")

    def tap(self, call: Call, host: str) -> "Tap":
        self.counts[call.route.kind] += 1
        self.submit(self.ledger.recorder.learn_keys, call)
        if call.route.kind == Kind.OTHER:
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
        self._bytes_left = -1

    def begin(self) -> None:
        if not self._has_begun:
            self._has_begun = True
            self._submit(Entry.begin, self.fields)

    def open_reply(self, status: int, headers: Mapping[str, str]) -> None:
        self.begin()
        length = headers.get("content-length", "")
        self._bytes_left = int(length) if length.isdecimal() else -1
        self._submit(Entry.open_reply, status, headers)

    def take(self, piece: bytes) -> None:
        self._submit(Entry.take, piece)
        self._bytes_left -= len(piece)
        # The client has it all, and its next request must find this call ended.
        if self._bytes_left == 0:
            self.end()

    def end(self, error: str | None = None, is_cut_short: bool = False) -> None:
        self.begin()
        self._submit(Entry.end, error, is_cut_short)

    def _submit(self, step: Callable[..., None], *args: Any) -> None:
        if self._scribe:
            self._scribe.submit(step, self._entry, *args)
