"""Follows each file through a run's steps."""

import posixpath
import re
from collections import OrderedDict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from runreel.analysis.changes.known_text import KnownText, text_before
from runreel.analysis.changes.lines import ended
from runreel.analysis.changes.operations import (
    Append,
    Delete,
    DeleteMatching,
    Edit,
    Move,
    OnOneFile,
    Operation,
    Read,
    Restore,
    Stage,
    Touch,
    Write,
)

_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
# In characters, of files that were only read. Past it, the oldest are remembered only as being there.
_MOST_READ = 32 * 2**20


class Cause(NamedTuple):
    """The step that did something to a file."""

    seq: int
    # 0 for a step that was copied from another session.
    number: int
    is_command: bool = False


@dataclass(eq=False)
class File:
    # As the log gives it, and where the run found the file, if it has been moved since.
    path: str
    origin: str = ""
    # None until something shows whether it was there before the run.
    existed: bool | None = None
    exists: bool = True
    text: KnownText = field(default_factory=KnownText)
    causes: list[Cause] = field(default_factory=list)
    # Whether text was replaced that the log does not hold, and whether text was written that it does not.
    lacks_before: bool = False
    lacks_after: bool = False

    def see(self, read: Read) -> None:
        if self.existed is None:
            self.existed = True
        if not (read.text or read.reaches_end) or not self.exists:
            return
        is_whole = read.at == 0 and read.reaches_end
        if self.text.see(read.at, read.text, read.reaches_end):
            self.lacks_after &= not (is_whole and self.text.is_changed)
        elif not self.causes:
            self.text = KnownText()
            self.text.see(read.at, read.text, read.reaches_end)
        elif is_whole and self.text.is_whole:
            # A formatter, say, has been at it since.
            self.text.set_whole(read.text)
            self.lacks_after = False

    def write(self, write: Write) -> None:
        if self.existed is None:
            self.existed, self.text = write.replaces, KnownText(is_empty=not write.replaces)
        hunks = self.text.with_own_tabs(write.hunks, write.text)
        if hunks and not self.text.is_whole and (before := text_before(write.text, hunks)) is not None:
            self.see(Read(self.path, before, reaches_end=True))
        self._set(write.text)

    def delete(self) -> None:
        self._set("")
        self.exists = False

    def append(self, text: str) -> None:
        if self.text.has_end:
            self.text.stretches[-1].after += text
        else:
            self.text.fragments.replace("", ended(text))

    def restore(self) -> None:
        """To the way that the run found it."""
        if self.lacks_before or self.text.fragments.all:
            self.text = KnownText()
        for stretch in self.text.stretches:
            stretch.after = stretch.before
        self.exists, self.lacks_before, self.lacks_after = True, False, False

    def settle(self) -> None:
        """Take it as it stands for the way that the run found it."""
        self.existed, self.origin, self.lacks_before, self.lacks_after = self.exists, "", False, False
        self.causes = []
        if self.text.fragments.all:
            self.text = KnownText()
        for stretch in self.text.stretches:
            stretch.before = stretch.after
        del self.text.stretches[1:]

    def _set(self, text: str) -> None:
        self.lacks_before |= not self.text.is_whole
        self.text.set_whole(text)
        self.exists, self.lacks_after = True, False


class Files:
    def __init__(self, folder: str = "") -> None:
        """`folder` is the agent's working directory, if the log names it."""
        self.folder = _normal(folder) if _ABSOLUTE.match(_normal(folder)) else ""
        # By full path, in the order in which the run came to them.
        self.by_path: dict[str, File] = {}
        self._by_name: dict[str, str] = {}
        self._only_read: OrderedDict[File, int] = OrderedDict()
        self._read = 0
        self._has_staged = False

    def take(self, operation: Operation, cause: Cause) -> None:
        match operation:
            case Stage():
                self._has_staged = True
            case Restore():
                self._restore(operation, cause)
            case DeleteMatching():
                for file in self._matching(operation.path):
                    self._take(Delete(file.path), cause)
            case Read() if operation.path:
                self._see(self._file(operation.path), operation)
            case _ if operation.path and not isinstance(operation, Read):
                self._take(operation, cause)

    def _take(self, operation: OnOneFile, cause: Cause) -> None:
        files = [self._file(operation.path)]
        if isinstance(operation, Delete) and files[0].existed is None:
            folder = f"{self.full_path(operation.path)}/"
            files = [file for path, file in self.by_path.items() if path.startswith(folder) and file.causes] or files
        for file in files:
            if file.existed is None and not isinstance(operation, Write):
                file.existed = True
            if cause not in file.causes[-1:]:
                file.causes.append(cause)
            self._change(file, operation)
            if not cause.number:
                file.settle()

    def full_path(self, path: str) -> str:
        path = _normal(path)
        return posixpath.normpath(f"{self.folder}/{path}") if self.folder and not is_absolute(path) else path

    def _matching(self, pattern: str) -> list[File]:
        """Of the files that the run has changed, those that it names, or whose folder it names."""
        wanted = self.full_path(pattern).split("/")
        return [
            file
            for path, file in self.by_path.items()
            if file.causes and file.exists and len(parts := path.split("/")) >= len(wanted)
            if all(map(_fits, parts, wanted))
        ]

    def _restore(self, restore: Restore, cause: Cause) -> None:
        """git leaves alone a file that it does not track."""
        if restore.path and not self.folder:
            self._learn_folder(self.full_path(restore.path))
        named = self.full_path(restore.path)
        # With no working directory known, nothing can be told to be outside it.
        is_all = named == "."
        for path, file in self.by_path.items():
            if file.causes and file.existed and (is_all or f"{path}/".startswith(f"{named}/")):
                if cause != file.causes[-1]:
                    file.causes.append(cause)
                if self._has_staged or restore.is_from_another_commit or file.origin:
                    file.lacks_after = True
                else:
                    file.restore()

    def _change(self, file: File, operation: OnOneFile) -> None:
        match operation:
            case Write():
                file.write(operation)
            case Edit():
                file.text.edit(operation.replacements, operation.hunks)
            case Append():
                file.append(operation.text)
            case Delete():
                file.delete()
            case Move():
                self._move(file, self._file(operation.to))
            case Touch():
                file.lacks_after = file.exists = True

    def _move(self, file: File, target: File) -> None:
        if target is file:
            return
        if target.existed:
            target.causes += file.causes[-1:]
            target.write(Write(target.path, file.text.stretches[0].after if file.text.is_whole else ""))
            target.lacks_after = file.lacks_after or not file.text.is_whole
            file.delete()
            return
        self.by_path[self.full_path(file.path)] = File(file.path, "", False, False, KnownText(is_empty=True))
        self.by_path[self.full_path(target.path)] = file
        origin = (file.origin or file.path) if file.existed else ""
        file.path, file.origin = target.path, "" if self.by_path.get(self.full_path(origin)) is file else origin

    def _see(self, file: File, read: Read) -> None:
        file.see(read)
        self._only_read[file] = self._only_read.get(file, 0) + len(read.text)
        self._read += len(read.text)
        while self._read > _MOST_READ:
            oldest, length = self._only_read.popitem(last=False)
            self._read -= length
            if not oldest.causes:
                oldest.text = KnownText()

    def _file(self, path: str) -> File:
        if (full := self.full_path(path)) not in self.by_path and not self.folder:
            self._learn_folder(full)
            full = self.full_path(path)
        return self.by_path.get(full) or self.by_path.setdefault(full, File(path))

    def _learn_folder(self, path: str) -> None:
        """From a file that is named both in full and from the working directory."""
        short, long = sorted((path, self._by_name.setdefault(posixpath.basename(path), path)), key=len)
        if is_absolute(long) and not is_absolute(short) and long.endswith(f"/{short}"):
            self.folder = long.removesuffix(f"/{short}")
            self.by_path = {self.full_path(each): file for each, file in self.by_path.items()}


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def _fits(name: str, pattern: str) -> bool:
    """A wildcard passes over hidden files."""
    return name == pattern or (fnmatchcase(name, pattern) and (pattern.startswith(".") or not name.startswith(".")))


def _normal(path: str) -> str:
    is_windows = path[1:3] == ":\\" or path.startswith(".\\")
    return posixpath.normpath(path.replace("\\", "/") if is_windows else path)
