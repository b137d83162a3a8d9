"""A fixed number of threads with a bounded queue. Its bookkeeping is all on the event loop, so it needs no lock."""

import asyncio
import contextvars
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from django.db import close_old_connections
from prometheus_client import Counter as Tally
from prometheus_client import Gauge

from events_app.ingest.processes import SMALL_POST_BYTES
from runreel.errors import Unavailable

T = TypeVar("T")
# Who a request is from, such as a link and an address.
Parties = tuple[str, ...]

LONGEST_WAIT_SECONDS = 5
# The bodies that one pool works on at once. Parsing multiplies them.
_BYTES_AT_WORK = 32 * 2**20
_SMALL_BYTES = 2**20

_QUEUED = Gauge("runreel_queued_requests", "Requests waiting for a thread.", ["pool"])
_QUEUED_BYTES = Gauge("runreel_queued_bytes", "The bodies of requests that are arriving or not yet answered.", ["pool"])
_BUSY = Gauge("runreel_busy_threads", "Threads at work.", ["pool"])
_REFUSED = Tally("runreel_refused_requests", "Requests answered 503 for want of room.", ["pool", "reason"])


class Overloaded(Unavailable):
    """The request was refused before any work was done for it."""


@dataclass(eq=False)
class _Job:
    parties: Parties
    size: int
    is_light: bool
    turn: asyncio.Future[None] = field(default_factory=asyncio.Future)


class WorkerPool:
    def __init__(
        self,
        name: str,
        threads: int,
        most_requests: int,
        most_bytes: int,
        permit: threading.Semaphore | None = None,
        light_threads: int = 0,
    ) -> None:
        """A job holds `permit` while it runs, so that pools which share one use only so many connections in all.

        With `light_threads`, small posts have so many of their own. They mostly wait there for a shared commit.
        """
        self.name, self._threads, self._most_requests, self._most_bytes = name, threads, most_requests, most_bytes
        self._permit: AbstractContextManager[object] = permit or nullcontext()
        self._light_threads = light_threads
        self._executor = ThreadPoolExecutor(threads, f"runreel-{name}")
        self._light_executor = ThreadPoolExecutor(light_threads or 1, f"runreel-{name}-light")
        self._waiting: list[_Job] = []
        self._running: list[_Job] = []
        self._admitted: Counter[str] = Counter()
        self._bytes = 0
        _QUEUED.labels(name).set_function(lambda: len(self._waiting))
        _QUEUED_BYTES.labels(name).set_function(lambda: self._bytes)
        _BUSY.labels(name).set_function(lambda: len(self._running))
        for reason in ("requests", "share", "bytes", "wait", "open files"):
            _REFUSED.labels(name, reason)

    def refusal(self, reason: str) -> Overloaded:
        _REFUSED.labels(self.name, reason).inc()
        return Overloaded("The server has too much to do. Send the request again.")

    def check_room(self) -> None:
        if self._admitted[""] >= self._most_requests:
            raise self.refusal("requests")

    @contextmanager
    def admitting(self, parties: Parties) -> Iterator[None]:
        """A place for a request until its last byte is sent. No link or address gets more than half of the places."""
        self.check_room()
        if any(self._admitted[party] * 2 >= self._most_requests for party in parties):
            raise self.refusal("share")
        self._admitted.update(("", *parties))
        try:
            yield
        finally:
            for party in ("", *parties):
                self._admitted[party] -= 1
                if not self._admitted[party]:
                    del self._admitted[party]

    def check_bytes(self, more: int, own: int = 0) -> None:
        """For a body of which `own` bytes are held already. A small one always fits, and so does any that is alone."""
        if own + more > _SMALL_BYTES and self._bytes + more > self._most_bytes and self._bytes - own > _SMALL_BYTES:
            raise self.refusal("bytes")

    def count_bytes(self, change: int) -> None:
        self._bytes += change

    async def run(self, work: Callable[[], T], parties: Parties = (), size: int = 0, may_refuse: bool = False) -> T:
        """With `may_refuse`, work that has waited too long raises Overloaded, and is never begun."""
        loop, job = (
            asyncio.get_running_loop(),
            _Job(parties, size, bool(self._light_threads) and 0 < size < SMALL_POST_BYTES),
        )
        self._waiting.append(job)
        self._give_turns()
        timer = may_refuse and not job.turn.done() and loop.call_later(LONGEST_WAIT_SECONDS, self._give_up, job)
        try:
            await job.turn
        except BaseException:
            self._leave(job)
            raise
        finally:
            if timer:
                timer.cancel()
        executor = self._light_executor if job.is_light else self._executor
        done = loop.run_in_executor(executor, contextvars.Context().run, self._in_thread, work)
        # The thread's place is free when it has finished, even if whoever waited for it has been cancelled.
        done.add_done_callback(lambda _: self._leave(job))
        return await asyncio.shield(done)

    def _in_thread(self, work: Callable[[], T]) -> T:
        with self._permit:
            try:
                return work()
            finally:
                close_old_connections()

    def _give_up(self, job: _Job) -> None:
        if not job.turn.done():
            job.turn.set_exception(self.refusal("wait"))

    def _leave(self, job: _Job) -> None:
        (self._running if job in self._running else self._waiting).remove(job)
        self._give_turns()

    def _give_turns(self) -> None:
        for is_light, threads in ((False, self._threads), (True, self._light_threads)):
            free = threads - sum(each.is_light is is_light for each in self._running)
            waiting = [each for each in self._waiting if each.is_light is is_light] if free else []
            for job in islice(filter(self._may_start, waiting), free):
                self._waiting.remove(job)
                self._running.append(job)
                job.turn.set_result(None)

    def _may_start(self, job: _Job) -> bool:
        """One thread is always left for other parties, and large bodies take turns while small ones pass them."""
        at_work = sum(each.size for each in self._running if each.size > _SMALL_BYTES)
        if job.turn.done() or (at_work and job.size > _SMALL_BYTES and at_work + job.size > _BYTES_AT_WORK):
            return False
        most = max(1, self._threads - 1)
        return all(sum(party in each.parties for each in self._running) < most for party in job.parties)
