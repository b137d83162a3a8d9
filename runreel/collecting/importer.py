"""Imports logs one at a time."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import IO

from runreel.collecting.branches import with_branches
from runreel.collecting.choosing import Chooser, Found
from runreel.collecting.journal import Journal, Seen, unsent
from runreel.collecting.report import Report
from runreel.collecting.sources import Version, version_of
from runreel.collecting.surveying import glances_at
from runreel.collecting.turns import Turn, noting_turns
from runreel.errors import InvalidInput
from runreel.formats.logfile import LogFile
from runreel.formats.reader import Item
from runreel.recording.client import Refused
from runreel.runs.importing import Destination, Import


@dataclass
class Reading:
    """A log whose reader is in memory."""

    job: Import
    turns: dict[str, Turn] = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)
    folders: dict[str, str] = field(default_factory=dict)


class Importer:
    def __init__(
        self, destination: Destination, chooser: Chooser, report: Report, journal: Journal | None = None
    ) -> None:
        self.destination, self.chooser, self.report, self.journal = destination, chooser, report, journal

    def import_all(self, logs: list[Found]) -> None:
        """Each is sent whole, whatever the journal says, so this also fills a server that has lost them."""
        waiting, listed = list(logs), {log.path for log in logs}
        for log in waiting:
            try:
                if self.journal:
                    self.journal.forget(log.path)
                job = self.read(log, version_of(log.path) or Version(0, 0)).job
                job.close()
            except (InvalidInput, OSError) as error:
                self.report.failed(log.path, error, log.is_named)
                continue
            self.report.imported(str(log.path), job, log.is_named)
            for companion in self.chooser.companions(log, job.log):
                if companion.path not in listed:
                    listed.add(companion.path)
                    waiting.append(companion)

    def read(self, log: Found, version: Version, earlier: Reading | None = None, growing: bool = False) -> Reading:
        """Send what the log has gained since an `earlier` reading, or what the journal does not know of."""
        reading = earlier or Reading(Import(self.destination, LogFile(log.path)))
        is_all_left_out = False
        digests: array[int] = array("Q")
        if not earlier:
            reading.left_out, is_all_left_out = self.chooser.decide(log)
        if is_all_left_out:
            self.report.advance(version.size)
        else:
            with reading.job.log.open() as stream:
                self._send(reading.job, self._items(log, reading, stream, growing, digests), stream, version.size)
        if self.journal:
            selection = self.chooser.selection
            excluded = tuple(selection.excluded & (reading.left_out | reading.turns.keys()))
            choice = selection.key if reading.left_out or excluded else ""
            is_whole = not (growing and reading.job.log.holds_back)
            self.journal.record(log.path, Seen(version, is_whole, choice, excluded), digests)
        return reading

    def _items(
        self, log: Found, reading: Reading, stream: IO[bytes], growing: bool, digests: "array[int]"
    ) -> Iterable[Item]:
        file, selection = reading.job.log, self.chooser.selection
        reader = file.reader
        items: Iterable[Item] = file.read(stream, growing)
        items = chain(list(islice(items, 1)), items)
        is_from_start = file.reader is not reader
        if is_from_start:
            reading.turns, reading.folders = {}, {}
        if is_from_start and reader and not selection.is_all:
            # It was written anew, or is a database that gives only the sessions that changed.
            selection.note(log.path, glances := glances_at(items := list(items)), log.source.agent)
            reading.left_out = (reading.left_out - glances.keys()) | selection.left_out(glances)
        if log.source.agent:
            items = with_branches(items, reading.folders)
        if self.journal:
            items = noting_turns(items, reading.turns)
        if not selection.is_all:
            items = selection.sift(items, reading.left_out)
        if self.journal:
            items = unsent(items, self.journal.sent(log.path) if is_from_start else Counter(), digests)
        return items

    def _send(self, job: Import, items: Iterable[Item], stream: IO[bytes], size: int) -> None:
        accepted, done = job.accepted, 0

        def advance(to: int) -> None:
            nonlocal done
            self.report.advance(to - done)
            done = to

        try:
            job.take(items, lambda: advance(stream.tell()))
        except Refused as refusal:
            if not refusal.is_about_content:
                raise
            raise InvalidInput(str(refusal)) from None
        finally:
            advance(size)
            self.report.counts["events"] += job.accepted - accepted
