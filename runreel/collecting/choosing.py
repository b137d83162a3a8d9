"""Finds the logs of some sources, and decides what of each is to be sent."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from runreel.collecting.report import Report
from runreel.collecting.selection import Selection
from runreel.collecting.sources import Source, Version, version_of
from runreel.collecting.surveying import Glance, survey
from runreel.errors import InvalidInput
from runreel.formats.logfile import LogFile


@dataclass(frozen=True)
class Found:
    path: Path
    source: Source
    # It belongs with a log that was chosen, so it goes however old it is.
    is_companion: bool = False

    @property
    def is_named(self) -> bool:
        return self.path == self.source.path and not self.source.agent


class _Survey(NamedTuple):
    version: Version | None
    glances: dict[str, Glance]
    companions: list[Found]


class Chooser:
    def __init__(self, sources: list[Source], selection: Selection, report: Report) -> None:
        self.sources, self.selection, self._report = sources, selection, report
        self._surveys: dict[Path, _Survey] = {}

    def find(self) -> list[Found]:
        found = {path: Found(path, each) for each in self.sources for path in each.logs(self._report.passing)}
        self._report.searched()
        chosen = []
        for log in found.values():
            if option := self.option_against(log):
                self._report.counts[option] += 1
            else:
                chosen.append(log)
        return chosen

    def option_against(self, log: Found) -> str | None:
        """The option that leaves it out unread."""
        if self.selection.patterns and self.selection.excludes_log(log.path, log.source.agent):
            return "--exclude"
        if self.selection.since is None or log.is_companion:
            return None
        return "--since" if (version := version_of(log.path)) and self.selection.is_too_old(version) else None

    def companions(self, log: Found, read: LogFile) -> list[Found]:
        # The search of a folder finds them itself, unless they are too old.
        if not (read.reader and (log.path == log.source.path or log.is_companion or self.selection.since is not None)):
            return []
        others = (Found(path.resolve(), log.source, is_companion=True) for path in read.reader.companions())
        return [other for other in others if not self.option_against(other)]

    def survey(self, logs: Iterable[Found]) -> None:
        """Before any is sent, since one log may exclude a session that another adds to."""
        for log in logs:
            # Its import will name the fault.
            with suppress(InvalidInput, OSError):
                self.glances(log)
            self._report.advance(size_of(log))

    def glances(self, log: Found) -> dict[str, Glance]:
        version = version_of(log.path)
        if log.path not in self._surveys or self._surveys[log.path].version != version:
            glances = survey(read := LogFile(log.path))
            self._surveys[log.path] = _Survey(version, glances, self.companions(log, read))
            self.selection.note(log.path, glances, log.source.agent)
        return self._surveys[log.path].glances

    def chosen(self, logs: list[Found], report: Report) -> Iterator[tuple[Found, dict[str, Glance]]]:
        """What an import of these would send, for those who ask first."""
        waiting, listed = list(logs), {log.path for log in logs}
        for log in waiting:
            try:
                glances = self.glances(log)
            except (InvalidInput, OSError) as error:
                report.failed(log.path, error, log.is_named)
                continue
            left_out = self._left_out(log, glances, report)
            yield log, {name: glance for name, glance in glances.items() if name not in left_out}
            others = () if len(left_out) == len(glances) else self._surveys[log.path].companions
            waiting += (new := [other for other in others if other.path not in listed])
            listed.update(other.path for other in new)

    def decide(self, log: Found) -> tuple[set[str], bool]:
        """The log's sessions that stay behind, and whether those are all of them."""
        if self.selection.is_all:
            self._surveys.pop(log.path, None)
            return set(), False
        glances = self.glances(log)
        del self._surveys[log.path]
        left_out = self._left_out(log, glances, self._report)
        return left_out, bool(left_out) and len(left_out) == len(glances)

    def _left_out(self, log: Found, glances: dict[str, Glance], report: Report) -> set[str]:
        if left_out := self.selection.left_out(glances, at_any_age=log.is_companion):
            report.counts["--exclude" if left_out & self.selection.excluded else "--since"] += 1
        return left_out


def size_of(log: Found) -> int:
    return version.size if (version := version_of(log.path)) else 0
