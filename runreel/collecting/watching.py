"""Says which logs may have changed, from the system's file notifications."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from watchfiles import Change
from watchfiles._rust_notify import RustNotify

from runreel.collecting.sources import Source

# Notifications can be lost, and a network drive gives none.
_SEARCH_SECONDS = 120
_SEARCH_SECONDS_UNNOTIFIED = 10
# For sources that do not exist yet. To be notified of those, we would have to watch the whole home folder.
_APPEARANCE_SECONDS = 1


class Watcher:
    """It uses watchfiles' documented back end, since `watch` would begin only once it is waited on."""

    def __init__(self, sources: list[Source], warn: Callable[[str], None]) -> None:
        self._sources, self._warn = sources, warn
        self._named_files = {source.path: source for source in sources if source.path.is_file()}
        self._others = [source for source in sources if source.path not in self._named_files]
        self._notifiers: list[RustNotify] = []
        self._folders: dict[tuple[str, bool], int] = {}
        self._between_searches = _SEARCH_SECONDS
        self._watch(self._folders_now())
        self._searched = self._looked = time.monotonic()

    def close(self) -> None:
        while self._notifiers:
            self._notifiers.pop().close()

    def changed(self) -> Iterator[tuple[Path, Source]]:
        changes, now = self._notified(), time.monotonic()
        is_search_due = now > self._searched + self._between_searches
        # A folder that is made again may get its old number, but not its old watch.
        if any(change == Change.deleted and (name, True) in self._folders for change, name in changes):
            self._folders = {}
        if now > self._looked + _APPEARANCE_SECONDS:
            self._looked = now
            if (folders := self._folders_now()) != self._folders:
                self._watch(folders)
                is_search_due = True
        if is_search_due:
            self._searched = now
            yield from ((log, source) for source in self._sources for log in source.logs())
        else:
            for name in sorted({name.removesuffix("-wal") for _, name in changes}):
                yield from self._logs_at(Path(name))

    def _logs_at(self, path: Path) -> Iterator[tuple[Path, Source]]:
        if path in self._named_files:
            yield path, self._named_files[path]
        for source in self._others:
            if not source.covers(path.parent) and path != source.path:
                continue
            # A new folder may have had files in it before it was watched.
            if os.path.isdir(path) and source.covers(path):  # noqa: PTH112 (must not raise)
                yield from ((log, source) for log in source.logs(under=path))
            elif source.holds(path) and os.path.isfile(path):  # noqa: PTH113
                yield path, source

    def _notified(self) -> set[tuple[int, str]]:
        changes: set[tuple[int, str]] = set()
        for notifier in self._notifiers:
            try:
                found = notifier.watch(1, 1, 1, None)
            except (OSError, RuntimeError) as error:
                self._do_without(error)
                break
            if found == "signal":
                raise KeyboardInterrupt
            if isinstance(found, set):
                changes |= found
        return changes

    def _folders_now(self) -> dict[tuple[str, bool], int]:
        """Those to watch, whether at any depth, and their numbers on disk."""
        wanted = {(str(path.parent), False) for path in self._named_files} if not self._folders else set()
        wanted |= {folder for folder in self._folders if not folder[1]}
        for source in self._others:
            if os.path.isdir(source.path):  # noqa: PTH112
                wanted.add((str(source.path), not source.is_flat))
            elif os.path.exists(source.path):  # noqa: PTH110
                wanted.add((str(source.path.parent), False))
        return {folder: number for folder in wanted if (number := _number_of(folder[0])) is not None}

    def _watch(self, folders: dict[tuple[str, bool], int]) -> None:
        self.close()
        self._folders, self._between_searches = folders, _SEARCH_SECONDS
        try:
            for is_deep in (True, False):
                if names := [name for name, depth in folders if depth == is_deep]:
                    self._notifiers.append(RustNotify(names, False, False, 0, is_deep, True))
        except (OSError, RuntimeError) as error:
            self._do_without(error)

    def _do_without(self, error: Exception) -> None:
        self.close()
        self._between_searches = _SEARCH_SECONDS_UNNOTIFIED
        self._warn(f"File notifications failed, so logs are looked for every {self._between_searches} s: {error}")


def _number_of(folder: str) -> int | None:
    try:
        return Path(folder).stat().st_ino
    except OSError:
        return None
