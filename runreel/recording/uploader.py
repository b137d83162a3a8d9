"""Uploads a log in the background. The file is the queue, so a server that is down costs no memory."""

import atexit
import random
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from runreel.errors import RunreelError
from runreel.recording import forks
from runreel.recording.faults import warn_once
from runreel.recording.jsonable import describe_error

if TYPE_CHECKING:
    from runreel.recording.log_sender import LogSender

_GATHER_SECONDS = 0.1
_IDLE_SECONDS = 5.0
_LONGEST_BACK_OFF_SECONDS = 30.0
_REQUEST_SECONDS = 30.0


class Uploader:
    """Its thread starts when there is something to send, and ends when there has long been nothing."""

    def __init__(self, path: Path, url: str | None, key: str | None, exit_timeout: float) -> None:
        self.exit_timeout = exit_timeout
        self.session_url: str | None = None
        self._path, self._url, self._key = path, url, key
        self._is_closed = False
        self.after_fork()
        forks.reset_in_children(self)
        _open_uploaders.add(self)

    def after_fork(self) -> None:
        self._changed = threading.Condition()
        self._is_running = self._is_hurried = self._is_failing = False
        # Each write to the log has a number. These are the latest, the latest tried and the latest sent.
        self._written = self._tried = self._sent = 0

    def wake(self) -> None:
        with self._changed:
            self._written += 1
            if self._is_closed:
                self._is_closed = False
                _open_uploaders.add(self)
            if not self._is_running:
                # Python starts no thread once it is shutting down.
                with suppress(RuntimeError):
                    threading.Thread(target=self._run, name="runreel-upload", daemon=True).start()
                    self._is_running = True
            elif self._written == self._sent + 1:
                self._changed.notify_all()

    def hurry(self) -> None:
        with self._changed:
            self._is_hurried = True
            self._changed.notify_all()

    def flush(self, timeout: float) -> bool:
        """Whether the server has everything. Waits for one attempt at most."""
        with self._changed:
            self.wake()
            self.hurry()
            written = self._written
            self._changed.wait_for(lambda: self._tried >= written or not self._is_running, timeout)
            return self._sent >= written

    def close(self, timeout: float) -> None:
        with self._changed:
            was_behind = self._sent < self._written
            if not self.flush(timeout) and was_behind and not self._is_failing:
                self._warn("The upload was still under way when the recorder closed.")
            self._is_closed = True
            self._changed.notify_all()
        _open_uploaders.discard(self)

    def _run(self) -> None:
        try:
            # The HTTP client takes a tenth of a second to load, which the agent need not wait for.
            with forks.held_off:
                from runreel.recording.client import Client
                from runreel.recording.log_sender import LogSender

                client = Client(self._url, self._key, attempts=1, timeout=_REQUEST_SECONDS)
        except Exception as error:
            self._warn(f"Uploading could not start. {describe_error(error)}")
            with self._changed:
                self._is_running, self._is_failing = False, True
                self._changed.notify_all()
            return
        with closing(client):
            sender = LogSender(self._path, client, self._warn_of_rejection)
            pause = _GATHER_SECONDS
            while written := self._wait_for_turn(pause):
                pause = self._attempt(sender, written, pause)

    def _wait_for_turn(self, pause: float) -> int:
        """The number of the write to send up to, or 0 if the thread should end."""
        with self._changed:
            self._changed.wait_for(lambda: self._written > self._sent or self._is_closed, _IDLE_SECONDS)
            if self._written == self._sent or (self._is_closed and self._written == self._tried):
                self._is_running = False
                return 0
            self._changed.wait_for(lambda: self._is_hurried, pause)
            self._is_hurried = False
            return self._written

    def _attempt(self, sender: "LogSender", written: int, last_pause: float) -> float:
        """Send all that the log holds, and return how long to wait before the next attempt."""
        try:
            end = self._path.stat().st_size
            while sender.send_batch() and sender.offset < end:
                pass
        except Exception as error:
            self._warn(str(error) if isinstance(error, RunreelError) else describe_error(error))
            back_off = min(last_pause * random.uniform(1.5, 2.5), _LONGEST_BACK_OFF_SECONDS)
            pause, has_failed = max(back_off, getattr(error, "retry_after", 0)), True
        else:
            pause, has_failed = _GATHER_SECONDS, False
        with self._changed:
            self.session_url = sender.session_url or self.session_url
            self._tried, self._is_failing = written, has_failed
            self._sent = self._sent if has_failed else written
            self._changed.notify_all()
        return pause

    def _warn(self, cause: str) -> None:
        advice = f"Events are safe in {self._path.parent}, and `runreel push` sends any that are left behind."
        warn_once((self._url, self._key, self._path.parent), f"{cause.removesuffix('.')}. {advice}")

    def _warn_of_rejection(self, cause: str) -> None:
        warn_once(("rejected", self._path), f"The server rejected a record, which stays in {self._path}. {cause}")


_open_uploaders: WeakSet[Uploader] = WeakSet()


@atexit.register
def _close_all() -> None:
    """All upload at once and share one wait, however many there are."""
    began, uploaders = time.monotonic(), list(_open_uploaders)
    for uploader in uploaders:
        uploader.hurry()
    for uploader in uploaders:
        uploader.close(max(0, began + uploader.exit_timeout - time.monotonic()))
