"""Each changed file's diff from the way that the run found it to the way that it left it."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import chain, permutations

from runreel.analysis.changes.commands import folder_entered, operations_in_command
from runreel.analysis.changes.editors import FILE_TOOL, operations_of
from runreel.analysis.changes.files import Cause, File, Files, is_absolute
from runreel.analysis.changes.fragments import Fragment
from runreel.analysis.changes.lines import added_and_removed, count_lines, ended, line_changes, lines_of
from runreel.analysis.diffs import hunk_ranges, signed_lines
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.events import EventData
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import as_str, first_of

_MASKS = ("[REDACTED:", "[image hidden]")
_MOST_FOUND_BY_CONTENT = 60
_SCRATCH = ("/tmp/", "/var/tmp/", "/var/folders/", "/private/tmp/", "/private/var/folders/")


class Lack(StrEnum):
    """Why a file is not in the patch."""

    BEFORE = "before"
    AFTER = "after"
    PLACE = "place"
    UNSEEN = "unseen"
    MASKED = "masked"
    OUTSIDE = "outside"


LACKS = {
    Lack.BEFORE: "the log does not hold the text that was replaced",
    Lack.AFTER: "the log does not hold all that was written",
    Lack.PLACE: "the log does not show where in the file a change was made",
    Lack.UNSEEN: "something that the log does not show changed it between steps",
    Lack.MASKED: "text around a change is masked",
    Lack.OUTSIDE: "it is outside the working tree",
}


@dataclass(eq=False)
class ChangedFile:
    file: File
    # From the working directory; "" for a file outside it. `old_name` differs if it was moved.
    name: str
    old_name: str

    @property
    def status(self) -> str:
        file = self.file
        return "added" if not file.existed else "deleted" if not file.exists else "moved" if file.origin else "modified"

    @cached_property
    def counts(self) -> tuple[int, int]:
        """Lines added and removed."""
        text = self.file.text
        pairs = [*((each.before, each.after) for each in text.stretches), *map(_as_lines, text.fragments.all)]
        counts = [added_and_removed(*pair) for pair in pairs]
        added, removed = (sum(count[side] for count in counts) for side in (0, 1))
        return (added, removed) if self.file.existed else (max(0, added - removed), 0)

    @cached_property
    def lack(self) -> Lack | None:
        file, text = self.file, self.file.text
        if file.lacks_before or file.lacks_after:
            return Lack.BEFORE if file.lacks_before else Lack.AFTER
        if not (self.name and self.old_name):
            return Lack.OUTSIDE
        if text.is_whole and text.fragments.all:
            return Lack.UNSEEN
        if not (text.fragments.are_all_known and self._can_be_placed()):
            return Lack.PLACE
        may_be_masked = any(_is_masked(each.before) for each in text.pieces)
        if may_be_masked and any(_is_masked(line) for line in self.diff_lines() if line[0] != "+"):
            return Lack.MASKED
        return Lack.MASKED if _is_masked(self.name + self.old_name) else None

    @property
    def is_masked(self) -> bool:
        """Whether it would be written with a mask in place of some text."""
        return any(_is_masked(each.after) for each in self.file.text.stretches) and any(
            _is_masked(line) for line in self.diff_lines() if line[0] == "+"
        )

    def diff_lines(self, for_git: bool = False) -> Iterator[str]:
        """Its hunks, each line with its newline. One whose place is unknown has no numbers, unless it is `for_git`."""
        text, shift = self.file.text, 0
        for stretch in text.stretches:
            if stretch.before != stretch.after:
                yield from _hunks(stretch.before, stretch.after, stretch.start, stretch.start + shift)
                shift += count_lines(stretch.after) - count_lines(stretch.before)
        for fragment in text.fragments.all:
            # git looks for a hunk's lines, starting where it claims to be. Only the first line is binding.
            yield from _hunks(*_as_lines(fragment), 1 if for_git else None, 1, is_one=True)

    def _can_be_placed(self) -> bool:
        """git takes a hunk with no context after it for the end of the file."""
        text = self.file.text
        if fragments := text.fragments.all:
            if text.stretches or len(fragments) > _MOST_FOUND_BY_CONTENT or not all(map(_can_be_found, fragments)):
                return False
            return not any(_run_together(one.before, other.before) for one, other in permutations(fragments, 2))
        inner = text.stretches[:-1] if text.has_end else text.stretches
        return all(_has_context_after(each.before, each.after) for each in inner if each.before != each.after)


@dataclass
class Changes:
    # The folder that names are from; "" if the log gives only relative paths.
    folder: str
    files: list[ChangedFile]
    # Those that only commands wrote to or removed, and those that ended as they began.
    by_commands: list[ChangedFile]
    restored: list[ChangedFile]
    # Steps that may have changed files, and that the reader may not see.
    hidden_steps: int

    def __iter__(self) -> Iterator[ChangedFile]:
        return chain(self.files, self.by_commands, self.restored)

    def mask(self, masked: Callable[[str], str]) -> None:
        """Edits, and a shell's quoting, can put together a string that no one step holds."""
        self.folder = masked(self.folder)
        for changed in self:
            file = changed.file
            changed.name, changed.old_name = masked(changed.name), masked(changed.old_name)
            file.path, file.origin = masked(file.path), masked(file.origin)
            for piece in file.text.pieces:
                piece.before, piece.after = masked(piece.before), masked(piece.after)

    @cached_property
    def size(self) -> int:
        """Roughly, in characters."""
        return sum(200 + len(each.before) + len(each.after) for changed in self for each in changed.file.text.pieces)


def may_change_files(kind: str, name: str) -> bool:
    return kind in (ToolKind.TEXT_EDITOR, ToolKind.TERMINAL) or (
        kind == ToolKind.OTHER and bool(FILE_TOOL.search(name))
    )


def changes_of(steps: Iterable[tuple[Cause, EventData]], folder: str = "", may_name_folder: bool = True) -> Changes:
    """`steps` are the merged events of those that succeeded and `may_change_files`, in the order that they ended.

    A working directory that may not be named only shortens the paths that begin with it.
    """
    files, hidden = Files(folder if may_name_folder else ""), 0
    entered: Counter[str] = Counter()
    for cause, event in steps:
        call = ToolDetails(event)
        if event.get("hidden") is True:
            hidden += not cause.is_command
        elif cause.is_command:
            command, ran_in = call.command, as_str(first_of(call.arguments, "workdir", "cwd", "dir_path"))
            entered[folder_entered(command) or ran_in] += 1
            for operation in operations_in_command(command, ran_in):
                files.take(operation, cause)
        else:
            for operation in operations_of(call):
                files.take(operation, cause)
    root = _root_of(files, [files.folder, Files(folder).folder, *(each for each, _ in entered.most_common(5))])
    changes = Changes(root, [], [], [], hidden)
    for path, file in files.by_path.items():
        if file.causes:
            changed = ChangedFile(file, _name(path, root), _name(files.full_path(file.origin or path), root))
            _list_for(file, changes).append(changed)
    for listed in (changes.files, changes.by_commands, changes.restored):
        listed.sort(key=lambda each: (not each.name, each.name or each.file.path))
    return changes


def _list_for(file: File, changes: Changes) -> list[ChangedFile]:
    is_there = file.exists or file.existed
    differs = file.text.is_changed or file.lacks_before or file.lacks_after or file.origin
    if not (is_there and (differs or file.existed != file.exists)):
        return changes.restored
    return changes.by_commands if all(cause.is_command for cause in file.causes) else changes.files


def _root_of(files: Files, likely: list[str]) -> str:
    """The first likely working directory that has a change in it, or else the deepest folder that holds them all."""
    changed = [
        files.full_path(path)
        for file in files.by_path.values()
        if not all(cause.is_command for cause in file.causes)
        for path in (file.path, file.origin or file.path)
    ]
    # A scratch file would make the root of the disk the only folder that holds them all.
    kept = [path for path in changed if not path.startswith(_SCRATCH)] or changed
    absolute = [posixpath.dirname(path).split("/") for path in kept if is_absolute(path)]
    for folder in filter(is_absolute, likely):
        if any(path.startswith(f"{folder}/") for path in changed):
            return folder
    if not absolute:
        return files.folder
    return "/".join(posixpath.commonprefix(absolute)) or "/"


def _name(path: str, root: str) -> str:
    name = path.removeprefix(f"{root.rstrip('/')}/") if root else path
    parts = name.lower().replace("\\", "/").split("/")
    return "" if is_absolute(name) or not {".", "..", ".git"}.isdisjoint(parts) else name


def _is_masked(text: str) -> bool:
    return any(mask in text for mask in _MASKS)


def _as_lines(fragment: Fragment) -> tuple[str, str]:
    """Text that stops inside a line stands for all of that line."""
    before, after = fragment.before, fragment.after
    return (before, after) if before[-1:] in "\n" and after[-1:] in "\n" else (f"{before}\n", f"{after}\n")


def _has_context_after(before: str, after: str) -> bool:
    old, new = lines_of(before), lines_of(after)
    found = line_changes(old, new)
    return not found or found[-1].old.stop < len(old)


def _can_be_found(fragment: Fragment) -> bool:
    telling = sum(bool(line.strip()) for line in fragment.before.split("\n"))
    return fragment.is_whole_lines and telling > 1 and _has_context_after(fragment.before, fragment.after)


def _run_together(first: str, second: str) -> bool:
    """git refuses a hunk that shares lines with an earlier one."""
    lines = lines_of(first)
    return second in first or any(second.startswith("".join(lines[at:])) for at in range(len(lines)))


def _hunks(before: str, after: str, old_at: int | None, new_at: int, is_one: bool = False) -> Iterator[str]:
    old, new = lines_of(before), lines_of(after)
    for found, olds, news in hunk_ranges(line_changes(old, new), len(old), len(old) if is_one else None):
        yield "@@\n" if old_at is None else f"@@ -{_numbers(olds, old_at)} +{_numbers(news, new_at)} @@\n"
        for sign, line in signed_lines(old, new, found, olds):
            yield sign + ended(line)
            if not line.endswith("\n"):
                yield "\\ No newline at end of file\n"


def _numbers(lines: range, skipped: int) -> str:
    return f"{skipped + lines.start + bool(lines)},{len(lines)}"
