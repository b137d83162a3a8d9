"""Finds the lines that a Claude Code fork or side question copied, where nothing but their ids shows it."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from runreel.formats.peeking import lines_with
from runreel.messages.content import text_of
from runreel.schema.hashes import short_hash
from runreel.schema.values import Json, Record, as_dict, as_records, as_str, as_text

# The first reply is among these, so a copy is found even if its lines were given new uuids.
_OPENING_LINES = 4
_COARSEST_SECONDS = 2


def mark_of(line: Record) -> int:
    """The same for a message and its copy."""
    message = as_dict(line.get("message"))
    results = [block["tool_use_id"] for block in as_records(message.get("content")) if "tool_use_id" in block]
    return short_hash(as_text(message.get("id") or results or line.get("uuid")), as_text(message.get("content")))


def copied_from_sessions(path: Path, sample: list[Json]) -> set[int]:
    """The marks of the lines of earlier sessions beside this one that began as it does."""
    opening = list(islice(_messages(as_records(sample)), _OPENING_LINES))
    if not opening:
        return set()
    folder = _folder(path.parent)
    folder.refresh()
    relatives = {other for line in opening for other in folder.by_opening.get(mark_of(line), ())}
    # A fork of a compacted session begins in the middle of it.
    if opening[0].get("isCompactSummary") and (name := as_str(opening[0].get("uuid"))):
        relatives |= {other for other in folder.sessions if any(lines_with(other, name.encode()))}
    relatives = {other for other in relatives - {path} if folder.sessions[other] != opening[0].get("sessionId")}
    if not relatives:
        return set()
    own, marks = _history(path)[0], set()
    for other in relatives:
        history, its_own = _history(other)
        # Copies keep their times. Where two sessions part, the one that went on first, or not at all, is the original.
        if (history, other.name) < (own, path.name):
            marks |= its_own
    return marks


def copied_from_parent(parent: Path | None, sample: list[Json]) -> set[int]:
    """For a subagent's file: the marks of the main conversation's lines, if it begins with a copy of them."""
    lines = [line for line in as_records(sample) if "message" in line]
    if not lines:
        return set()
    is_aside = as_str(lines[0].get("agentId")).startswith("aside_question")
    if parent is None:
        asked = (at for at, line in enumerate(lines) if is_aside and _is_side_question(line))
        return set(map(mark_of, lines[: max(asked, default=0)]))
    if is_aside or any(_messages(lines_with(parent, as_text(lines[0].get("uuid")).encode()))):
        return set(map(mark_of, _messages(lines_with(parent, b'"message"'))))
    return set()


def _is_side_question(line: Record) -> bool:
    text = text_of(as_dict(line["message"]).get("content"))
    return line.get("type") == "user" and text.startswith("<system-reminder>") and "side question" in text[:200]


def _messages(lines: Iterable[Record]) -> Iterator[Record]:
    """The main agent's."""
    return (line for line in lines if "message" in line and "parentUuid" in line and not line.get("isSidechain"))


def _history(path: Path) -> tuple[list[str], set[int]]:
    """The times of a session's messages, and the marks of those that it does not say it copied."""
    times, marks = [], set()
    for line in _messages(lines_with(path, b'"message"')):
        times.append(as_text(line.get("timestamp")))
        if not line.get("forkedFrom"):
            marks.add(mark_of(line))
    return times, marks


class _Folder:
    """How each session in a project's folder begins. It is kept, since every one of them asks."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.sessions: dict[Path, Json] = {}
        self.by_opening: dict[int, set[Path]] = defaultdict(set)
        self._listed = 0.0
        # Those that have no reply yet.
        self._unsettled: set[str] = set()
        self._sizes: dict[str, int] = {}

    def refresh(self) -> None:
        with suppress(OSError):
            # A folder's time can be too coarse to show a file that is added right after a listing.
            if self._path.stat().st_mtime > self._listed - _COARSEST_SECONDS:
                self._listed = time.time()
                new = set(os.listdir(self._path)) - self._sizes.keys()  # noqa: PTH208 (much the quickest)
                self._unsettled |= {name for name in new if name.endswith(".jsonl") and not name.startswith("agent-")}
        for name in list(self._unsettled):
            with suppress(OSError):
                self._look_at(self._path / name)

    def _look_at(self, path: Path) -> None:
        if (size := path.stat().st_size) == self._sizes.get(path.name):
            return
        self._sizes[path.name] = size
        for line in islice(_messages(islice(lines_with(path, b'"message"'), 200)), _OPENING_LINES):
            self.sessions[path] = line.get("sessionId")
            self.by_opening[mark_of(line)].add(path)
            if line.get("type") == "assistant":
                self._unsettled.discard(path.name)


@lru_cache(maxsize=8)
def _folder(path: Path) -> _Folder:
    return _Folder(path)
