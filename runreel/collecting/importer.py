"""Imports logs one at a time."""

from array import array
from collections import Counter
from dataclasses import dataclass, field

from runreel.collecting.choosing import Chooser, Found, size_of
from runreel.collecting.journal import Journal, Seen, unsent
from runreel.collecting.report import Report
from runreel.collecting.sources import Version, version_of
from runreel.collecting.turns import Turn, noting_turns
from runreel.errors import InvalidInput
from runreel.formats.logfile import LogFile
from runreel.recording.client import Refused
from runreel.runs.importing import Destination, Import


@dataclass
class Reading:
    """A log whose reader is in memory."""

    job: Import
    turns: dict[str, Turn] = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)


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
            self.report.advance(size_of(log))
        else:
            sent = self.journal.sent(log.path) if self.journal and not earlier else Counter()
            self._send(reading, version, growing, sent, digests)
        if self.journal:
            selection, left_out = self.chooser.selection, reading.left_out
            choice = selection.key if left_out or selection.excluded & reading.turns.keys() else ""
            is_whole = not (growing and reading.job.log.holds_back)
            excluded = tuple(left_out & selection.excluded)
            self.journal.record(log.path, Seen(version, is_whole, choice, excluded), digests)
        return reading

    def _send(
        self, reading: Reading, version: Version, growing: bool, sent: Counter[int], digests: "array[int]"
    ) -> None:
        job, selection = reading.job, self.chooser.selection
        accepted, done = job.accepted, 0

        def advance(to: int) -> None:
            nonlocal done
            self.report.advance(to - done)
            done = to

        try:
            with job.log.open() as stream:
                items = job.log.read(stream, growing)
                items = noting_turns(items, reading.turns) if self.journal else items
                items = items if selection.is_all else selection.sift(items, reading.left_out)
                job.take(unsent(items, sent, digests) if self.journal else items, lambda: advance(stream.tell()))
        except Refused as refusal:
            if not refusal.is_about_content:
                raise
            raise InvalidInput(str(refusal)) from None
        finally:
            advance(version.size)
            self.report.counts["events"] += job.accepted - accepted
