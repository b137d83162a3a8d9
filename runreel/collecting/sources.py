"""A file or a folder that logs come from, and the search of it."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from runreel.formats.logfile import may_be_log

_TOOLS_FOLDERS = (".git", "node_modules", ".venv", "__pycache__")

# Told of a file or folder that a search leaves, with the error if it could not be read.
Passing = Callable[[Path, OSError | None], None]


class Version(NamedTuple):
    """Changes when a log does."""

    size: int
    modified_ns: int

    @property
    def modified(self) -> float:
        return self.modified_ns / 1e9


@dataclass(frozen=True)
class Source:
    path: Path
    # For an agent's own folder: whose it is, and which paths under it are logs. The rest is not ours to read.
    agent: str = ""
    patterns: tuple[str, ...] = ()
    is_flat: bool = False

    def holds(self, path: Path) -> bool:
        if path == self.path:
            return not path.is_dir()
        if not self.covers(path.parent):
            return False
        if not self.patterns:
            return may_be_log(path)
        inside = "/".join(path.parts[len(self.path.parts) :])
        return any(fnmatchcase(inside, pattern) for pattern in self.patterns) and may_be_log(path)

    def covers(self, folder: Path) -> bool:
        depth = len(self.path.parts)
        if folder.parts[:depth] != self.path.parts:
            return False
        return not (inside := folder.parts[depth:]) or not (self.is_flat or set(inside) & set(_TOOLS_FOLDERS))

    def logs(self, passing: Passing = lambda path, error: None, under: Path | None = None) -> list[Path]:
        start = under or self.path
        if os.path.isdir(start):  # noqa: PTH112 (must not raise)
            return list(self._search(start, passing))
        return [start] if os.path.exists(start) else []  # noqa: PTH110

    def _search(self, folder: Path, passing: Passing) -> Iterator[Path]:
        try:
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            passing(folder, error)
            return
        for entry in entries:
            path = folder / entry.name
            if entry.is_dir(follow_symlinks=False) and self.covers(path):
                yield from self._search(path, passing)
            elif self.holds(path) and os.path.isfile(path):  # noqa: PTH113
                yield path
            elif not self.agent:
                passing(path, None)


def version_of(path: Path) -> Version | None:
    """None if it is gone. SQLite writes to a file beside its database, which a mere reader may leave there empty."""
    try:
        status = path.stat()
    except OSError:
        return None
    version = Version(status.st_size, status.st_mtime_ns)
    if path.suffix in (".json", ".jsonl") or path.name.endswith("-wal"):
        return version
    if (ahead := version_of(Path(f"{path}-wal"))) and ahead.size:
        return Version(version.size + ahead.size, max(version.modified_ns, ahead.modified_ns))
    return version
