"""What an import tells its user."""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from runreel.formats.logfile import BOOKKEEPING, UnknownFormat
from runreel.formats.side_files import is_side_file
from runreel.runs.importing import Import
from runreel.schema.figures import counted

_FEWEST_EVENTS_REPORTED = 5
_MOST_LINKS = 20


class Report:
    def __init__(
        self, say: Callable[[str, bool], None] = lambda line, is_problem: None, is_brief: bool = False
    ) -> None:
        """A brief one sums up, in place of a line for each log."""
        self._say, self._is_brief = say, is_brief
        self.is_following = False
        self.has_failed = False
        # Told how many bytes of logs are done.
        self.advance: Callable[[int], None] = lambda count: None
        self.links: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self._passed: dict[Path, list[str]] = defaultdict(list)
        # By link, the format of its session.
        self._formats: dict[str, str] = {}
        self._said: set[str] = set()

    def note(self, line: str) -> None:
        self._say(line, True)

    def note_once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            self.note(line)

    def passing(self, path: Path, error: OSError | None) -> None:
        if error:
            self.failed(path, error)
        elif is_side_file(path):
            self.counts["side files"] += 1
        else:
            self._passed[path.parent].append(path.name + "/" * path.is_dir())

    def searched(self) -> None:
        for folder, names in self._passed.items():
            self.note(f"{folder}: skipped, not being named like logs: {', '.join(names)}")
        self._passed.clear()
        if count := self.counts.pop("side files", 0):
            self.note(f"Passed over {counted(count, 'side file')} that agents keep beside their logs.")

    def failed(self, path: Path, error: Exception, is_named: bool = False) -> None:
        if isinstance(error, UnknownFormat) and not is_named:
            self.note_once(f"{path}: skipped. {error.cause}")
        else:
            self.note_once(f"{path}: {f'cannot be read: {error.strerror}.' if isinstance(error, OSError) else error}")
            self.has_failed = True

    def imported(self, name: str, job: Import, is_named: bool, is_growing: bool = False) -> None:
        """`job` may have been reported before, when it had read less."""
        new = {session: each["url"] for session, each in job.sessions.items() if session not in self.links}
        self.links |= new
        self._formats |= dict.fromkeys(new.values(), job.log.reader.name if job.log.reader else "")
        # A format with a file for each event would otherwise get a line for each.
        is_part = job.accepted + job.duplicates < _FEWEST_EVENTS_REPORTED and not is_named
        is_due = new or not (is_growing or is_part)
        if job.log.reader and is_due and (self.is_following or not self._is_brief):
            known = f", {job.duplicates} already there" if job.duplicates else ""
            self._say(f"{Path(name).name}: {job.log.reader.name}, {job.accepted} new events{known}", False)
            for url in new.values():
                self._say(f"  {url}", False)
        for warning in job.warnings:
            if not (self._is_brief or is_growing):
                self.note(f"  {Path(name).name}: {warning}")
            elif not warning.startswith(BOOKKEEPING):
                self.note_once(f"  {name}: {warning}")
        self.has_failed |= bool(job.warnings) and not job.sessions and is_named and not is_growing

    def sum_up(self) -> None:
        for link in self.links.values() if self._is_brief and len(self.links) <= _MOST_LINKS else ():
            self._say(f"  {link}  {self._formats[link]}", False)
        if self._is_brief and self.links:
            server = next(iter(self.links.values())).partition("/session/")[0]
            events = counted(self.counts["events"], "new event")
            self._say(f"{counted(len(self.links), 'session')} in all, with {events}, at {server}/", False)
        elif len(self.links) > 1:
            self._say(f"{len(self.links):,} sessions in all.", False)
        if unchanged := self.counts["unchanged"]:
            self._say(f"Unchanged since the last import: {counted(unchanged, 'log')}.", False)
        for option in ("--since", "--exclude"):
            if count := self.counts[option]:
                self.note(f"Left out by {option}, in whole or in part: {counted(count, 'log')}.")
