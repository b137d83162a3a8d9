"""Keeps a destination up to date with logs as they grow, for as long as it is left running."""

import time
from array import array
from collections import OrderedDict
from collections.abc import Iterable
from pathlib import Path

from runreel.collecting.choosing import Found, size_of
from runreel.collecting.endings import Endings
from runreel.collecting.importer import Importer, Reading
from runreel.collecting.journal import Journal, Seen
from runreel.collecting.sources import Version, version_of
from runreel.collecting.turns import AFTER_SILENCE_SECONDS
from runreel.errors import InvalidInput, Unavailable
from runreel.formats.logfile import UnknownFormat
from runreel.recording.client import Refused

_MOST_READERS = 48
_READER_KEPT_SECONDS = 300
# macOS says nothing of a file until it is closed, and some agents hold theirs open.
_MOST_POLLED = 48
_LONGEST_RETRY_SECONDS = 5
# A log that must be read whole at each change, such as a database, rests this many times as long as that took.
_REST_FACTOR = 8
_LONGEST_REST_SECONDS = 30


class Follower:
    def __init__(self, importer: Importer, journal: Journal) -> None:
        self._importer, self._journal = importer, journal
        self._chooser, self._report = importer.chooser, importer.report
        self.endings = Endings(importer.destination, journal)
        self.waiting: dict[Path, Found] = {}
        # In both, the log that changed last comes last.
        self._readings: OrderedDict[Path, tuple[Found, Reading, float]] = OrderedDict()
        self._polled: OrderedDict[Path, tuple[Found, Version]] = OrderedDict()
        self._resting: dict[Path, float] = {}
        self._retry_at = self._retry_seconds = 0.0

    @property
    def is_held_up(self) -> bool:
        """By the destination, and not by one log that it cannot take."""
        return bool(self._retry_seconds) and len(self.waiting) > (1 if self._report.links else 0)

    def start(self, logs: list[Found]) -> list[Found]:
        """Take on these logs, and give those that have to be read."""
        versions = [(version, log) for log in logs if (version := version_of(log.path))]
        for version, log in sorted(versions, key=lambda each: each[0].modified_ns)[-_MOST_POLLED:]:
            self._poll(log, version)
        self.notice(logs)
        self._report.counts["unchanged"] += len(logs) - len(self.waiting)
        return list(self.waiting.values())

    def notice(self, logs: Iterable[Found]) -> None:
        """These may have changed."""
        for log in logs:
            if log.path not in self.waiting and self._needs_reading(log) and not self._chooser.option_against(log):
                self.waiting[log.path] = log

    def work(self) -> None:
        """Do what is due, and return. While the destination is down that is nothing."""
        now = time.monotonic()
        self.notice([log for log, version in self._polled.values() if version_of(log.path) != version])
        for path, (log, reading, read_at) in list(self._readings.items()):
            if log.is_named:
                self.notice(self._chooser.companions(log, reading.job.log))
            if now > read_at + _READER_KEPT_SECONDS and not reading.job.log.gives_changes:
                del self._readings[path]
        self._resting = {path: until for path, until in self._resting.items() if until > now}
        if now < self._retry_at:
            return
        try:
            for log in [log for log in self.waiting.values() if log.path not in self._resting]:
                self._read(log)
                self.endings.send_due()
            self.endings.send_due()
        except (Unavailable, Refused) as fault:
            self._wait_out(fault)

    def _needs_reading(self, log: Found) -> bool:
        if (version := version_of(log.path)) is None:
            self._polled.pop(log.path, None)
            return False
        seen = self._journal.seen(log.path)
        if seen is None or seen.choice not in ("", self._chooser.selection.key):
            return True
        self._chooser.selection.excluded.update(seen.excluded)
        return seen.version != version or (not seen.is_whole and _is_quiet(version))

    def _read(self, log: Found) -> None:
        del self.waiting[log.path]
        _, earlier, _ = self._readings.pop(log.path, (None, None, None))
        if (version := version_of(log.path)) is None:
            return
        began, accepted = time.process_time(), earlier.job.accepted if earlier else 0
        known = dict(earlier.job.sessions) if earlier else {}
        try:
            reading = self._importer.read(log, version, earlier, growing=not _is_quiet(version))
        except (Unavailable, Refused):
            # To the back, so that a log which the server chokes on cannot hold up the rest.
            self.waiting[log.path] = log
            self._report.advance(-size_of(log))
            self._rest(log, began)
            raise
        except (InvalidInput, OSError) as error:
            self._give_up(log, version, error)
            self._rest(log, began)
            return
        touched = [name for name, session in reading.job.sessions.items() if session is not known.get(name)]
        if touched:
            self._note_contact()
            self._report.imported(str(log.path), reading.job, log.is_named, is_growing=True)
        self._note_turns(reading, version, touched)
        self.notice(self._chooser.companions(log, reading.job.log) if not earlier else ())
        if self._was_lost(reading, touched, reading.job.accepted - accepted):
            self._journal.forget(log.path)
            self.waiting[log.path] = log
        elif reading.job.log.gives_changes or not _is_quiet(version):
            self._keep(log, reading, version, began)

    def _keep(self, log: Found, reading: Reading, version: Version, began: float) -> None:
        if self._report.is_following:
            self._poll(log, version)
        file = reading.job.log
        starts_again = file.is_document or bool(reading.left_out)
        if starts_again:
            self._rest(log, began)
        # Of the logs that are there at the start, few will change.
        if file.gives_changes or (not starts_again and (self._report.is_following or log.is_named)):
            self._readings[log.path] = log, reading, time.monotonic()
            if len(self._readings) > _MOST_READERS:
                self._readings.popitem(last=False)

    def _poll(self, log: Found, version: Version) -> None:
        self._polled[log.path] = log, version
        self._polled.move_to_end(log.path)
        if len(self._polled) > _MOST_POLLED:
            self._polled.popitem(last=False)

    def _rest(self, log: Found, began: float) -> None:
        seconds = min((time.process_time() - began) * _REST_FACTOR, _LONGEST_REST_SECONDS)
        self._resting[log.path] = time.monotonic() + seconds

    def _give_up(self, log: Found, version: Version, error: Exception) -> None:
        """Until it changes. A log that is being written may not have said what it is yet."""
        is_young = isinstance(error, UnknownFormat) and not _is_quiet(version)
        if not (is_young and (self._report.is_following or not version.size)):
            self._report.failed(log.path, error)
        # Mending a file's permissions does not change its version.
        is_whole = not (is_young or isinstance(error, OSError))
        self._journal.record(log.path, Seen(version, is_whole), array("Q"))

    def _note_turns(self, reading: Reading, version: Version, touched: list[str]) -> None:
        log = reading.job.log
        for name in touched if log.reader and not log.reader.reports_status else ():
            if turn := reading.turns.get(name):
                active = min(version.modified, time.time())
                # A database changes with any one of its sessions.
                self.endings.note(
                    name, turn, min(active, turn.time) if len(reading.turns) > 1 or log.gives_changes else active
                )

    def _was_lost(self, reading: Reading, touched: list[str], accepted: int) -> bool:
        """Whether the destination lacks what it was sent before, as when a session was deleted and its run goes on."""
        is_lost = False
        for name in touched:
            count, before = reading.job.sessions[name]["lastSeq"] or 0, self._journal.fact("events", name) or 0
            is_lost |= count < before + (accepted if len(touched) == 1 and before else 0)
            self._journal.set_fact("events", name, count)
        return is_lost

    def _wait_out(self, fault: Unavailable | Refused) -> None:
        if isinstance(fault, Refused) and fault.status in (401, 403):
            raise fault
        if not self._retry_seconds:
            self._report.note(f"{str(fault).rstrip('.')}. Trying again until it answers; nothing is lost.")
        self._retry_seconds = min(self._retry_seconds * 2 or 0.5, _LONGEST_RETRY_SECONDS)
        self._retry_at = time.monotonic() + max(self._retry_seconds, getattr(fault, "retry_after", 0))

    def _note_contact(self) -> None:
        if self._retry_seconds:
            self._report.note("The server answers again.")
        self._retry_seconds = 0


def _is_quiet(version: Version) -> bool:
    return version.modified < time.time() - AFTER_SILENCE_SECONDS
