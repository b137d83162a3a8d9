"""Uses the other cores. While batches keep arriving at once, processes of the server's own take them in."""

import logging
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple, TypeVar
from uuid import UUID

from django.db import close_old_connections
from prometheus_client import Gauge

from events_app.db.health import noting_the_outcome
from events_app.ingest.service import EVENTS
from events_app.live import changes
from runreel.errors import Unavailable
from sessions_app.writing import share_turns_with_other_processes

logger = logging.getLogger(__name__)
T = TypeVar("T")

# A larger body counts against the server's own bounds on memory.
_MOST_BYTES = 4 * 2**20
# A smaller one is handed over only while this many requests are under way, which means that others are waiting.
SMALL_POST_BYTES, _CROWD = 16 * 2**10, 3
# Starting a process costs about this much, so a shorter rush is better served without.
_CROWDED_SECONDS = 1.0
_IDLE_SECONDS = 30


class _Outcome(NamedTuple):
    result: Any
    error: Exception | None
    # What the work would have told this process's viewers and metrics.
    changed: set[UUID]
    counts: dict[str, float]


class _Process:
    """It ends when its input does, and so with the server, however that ends."""

    def __init__(self, command: list[str]) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, env=environment, start_new_session=True, **pipes)

    def ask(self, work: Callable[[], object]) -> _Outcome:
        assert self._process.stdin and self._process.stdout
        try:
            _send(work, self._process.stdin)
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            logger.warning("An ingest process ended unasked, with code %s.", self.end())
            raise Unavailable("A part of the server stopped. Send the request again.") from None

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def end(self) -> int:
        with suppress(OSError), self._process:
            pass
        return self._process.wait()


class Processes:
    def __init__(self) -> None:
        self._command: list[str] = []
        self._most = self._at_work_here = 0
        self._under_way: dict[object, int] = {}
        self._are_started = False
        self._ready: set[_Process] = set()
        self._free: list[_Process] = []
        self._changed = threading.Condition()
        self._crowded = self._last_used = 0.0

    def __len__(self) -> int:
        return len(self._ready)

    def allow(self, most: int, command: list[str]) -> None:
        """`command` sets Django up and calls `work_for_the_server`."""
        self._most, self._command = most, command

    def run(self, work: Callable[[], T], size: int, requests: int = 1) -> T:
        """`work` takes in so many requests, of this size in all. It and its result must pickle."""
        self._under_way[work] = requests
        try:
            is_worthwhile = size >= SMALL_POST_BYTES or sum(self._under_way.copy().values()) >= _CROWD
            return self._hand_over(work, requests) if self._most and is_worthwhile and size < _MOST_BYTES else work()
        finally:
            del self._under_way[work]

    def run_aside(self, chore: Callable[[], T]) -> T:
        """In a process, if any is running. A chore neither starts them nor keeps them."""
        with self._a_free_one() as process:
            outcome = process.ask(chore) if process else _Outcome(chore(), None, set(), {})
        if outcome.error:
            raise outcome.error
        return outcome.result

    def _hand_over(self, work: Callable[[], T], requests: int) -> T:
        with self._changed:
            if self._is_idle:
                self._crowded = 0
            self._last_used = time.monotonic()
        with self._a_free_one() as process:
            if process is None:
                with self._noting_a_crowd(requests):
                    return work()
            outcome = process.ask(work)
        for session_id in outcome.changed:
            changes.announce(session_id)
        for label, count in outcome.counts.items():
            EVENTS.labels(label).inc(count)
        with noting_the_outcome():
            if outcome.error:
                raise outcome.error
        return outcome.result

    @contextmanager
    def _a_free_one(self) -> Iterator[_Process | None]:
        """None if none is running."""
        with self._changed:
            for lost in [each for each in self._free if each.has_ended]:
                self._free.remove(lost)
                self._ready.remove(lost)
            self._changed.wait_for(lambda: self._free or not self._ready)
            process = self._free.pop() if self._free else None
        try:
            yield process
        finally:
            if process:
                self._put_back(process)

    def _put_back(self, process: _Process) -> None:
        with self._changed:
            if process.has_ended:
                self._ready.discard(process)
            else:
                self._ready.add(process)
                self._free.append(process)
            self._changed.notify_all()

    @property
    def _is_idle(self) -> bool:
        return time.monotonic() - self._last_used > _IDLE_SECONDS

    @contextmanager
    def _noting_a_crowd(self, requests: int) -> Iterator[None]:
        with self._changed:
            others, began = self._at_work_here or requests > 1, time.monotonic()
            self._at_work_here += 1
        try:
            yield
        finally:
            with self._changed:
                self._at_work_here -= 1
                self._crowded += (time.monotonic() - began) / others if others else 0
                if self._crowded > _CROWDED_SECONDS and not self._are_started:
                    self._are_started = True
                    threading.Thread(target=self._keep, name="ingest processes", daemon=True).start()

    def _keep(self) -> None:
        """Starts them all. Ends them all once they are idle or one is lost, and the next rush starts new ones."""
        share_turns_with_other_processes()
        started: list[_Process] = []
        try:
            started.extend(_Process(self._command) for _ in range(self._most))
            for process in started:
                process.ask(bool)
                self._put_back(process)
            with self._changed:
                while len(self._free) < len(self._ready) or (len(self._ready) == self._most and not self._is_idle):
                    self._changed.wait(_IDLE_SECONDS / 10)
        except (OSError, Unavailable) as error:
            logger.warning("Ingest processes could not be started, so the server does their work: %s", error)
            time.sleep(_IDLE_SECONDS)
        with self._changed:
            self._changed.wait_for(lambda: len(self._free) == len(self._ready))
            self._ready, self._free, self._are_started, self._crowded = set(), [], False, 0
            self._changed.notify_all()
        for process in started:
            process.end()


PROCESSES = Processes()
Gauge("runreel_ingest_processes", "Processes that are ready to take batches in.").set_function(PROCESSES.__len__)


def work_for_the_server(asked: IO[bytes], answers: IO[bytes]) -> None:
    share_turns_with_other_processes()
    with suppress(EOFError, BrokenPipeError):
        while True:
            _send(_outcome_of(pickle.load(asked)), answers)


def _outcome_of(work: Callable[[], object]) -> _Outcome:
    result = error = None
    with changes.gathered() as changed:
        try:
            result = work()
        except Exception as raised:
            # A traceback does not pickle.
            raised.add_note(traceback.format_exc())
            error = raised
    close_old_connections()
    samples = (sample for metric in EVENTS.collect() for sample in metric.samples if sample.name.endswith("_total"))
    counts = {sample.labels["outcome"]: sample.value for sample in samples}
    EVENTS.clear()
    return _Outcome(result, error, changed, counts)


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
