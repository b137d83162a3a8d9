"""What a step can do to a file."""

from typing import NamedTuple


class Hunk(NamedTuple):
    # How many lines come before it, if its diff says.
    at: int | None
    old: str
    new: str
    reaches_end: bool = False
    # A line that it follows, which is how `apply_patch` tells like places apart.
    anchor: str = ""
    is_whole_lines: bool = True


class Replacement(NamedTuple):
    old: str
    new: str
    is_everywhere: bool = False


class Read(NamedTuple):
    path: str
    # Whole lines, after `at` others. Empty if the step shows only that the file is there.
    text: str = ""
    at: int = 0
    reaches_end: bool = False


class Write(NamedTuple):
    path: str
    text: str
    # Whether the log says that it replaced a file, and how the two differ.
    replaces: bool = False
    hunks: tuple[Hunk, ...] = ()


class Edit(NamedTuple):
    """It may be told both ways: as the model asked for it, and as the tool reported it."""

    path: str
    replacements: tuple[Replacement, ...] = ()
    hunks: tuple[Hunk, ...] = ()


class Append(NamedTuple):
    path: str
    text: str


class Delete(NamedTuple):
    path: str


class Move(NamedTuple):
    path: str
    to: str


class Touch(NamedTuple):
    """A change of which the log does not hold the content."""

    path: str


class DeleteMatching(NamedTuple):
    """Its path has a shell's wildcards."""

    path: str


class Stage(NamedTuple):
    """git may from now on hold some of the run's own work."""

    path: str = ""


class Restore(NamedTuple):
    """git put back a file, or all in a folder, or with no path all that there are."""

    path: str = ""
    is_from_another_commit: bool = False


OnOneFile = Write | Edit | Append | Delete | Move | Touch
Operation = Read | OnOneFile | DeleteMatching | Stage | Restore
