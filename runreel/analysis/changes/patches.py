"""Reads unified diffs, `apply_patch` patches and SEARCH/REPLACE blocks."""

import codecs
import re
from collections.abc import Iterator

from runreel.analysis.changes.operations import Delete, Edit, Hunk, Move, Operation, Read, Replacement, Touch, Write

_NUMBERS = re.compile(r"@@ -([0-9]{1,9})(?:,([0-9]{1,9}))? \+[0-9]{1,9}(?:,([0-9]{1,9}))? @@")
_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_BLOCK_START = re.compile(r"^(?:<{3,9}|-{3,9}) SEARCH>?\n(?::start_line:.*\n-------\n)?", re.MULTILINE)
_BLOCK_MIDDLE = re.compile(r"^={5,9}\n", re.MULTILINE)
_BLOCK_END = re.compile(r"^(?:>{3,9}|\+{3,9}) REPLACE", re.MULTILINE)
_NO_FILE = "/dev/null"


def replacements_in(blocks: str) -> tuple[Replacement, ...]:
    halves = (_BLOCK_MIDDLE.split(_BLOCK_END.split(block)[0], 1) for block in _BLOCK_START.split(blocks)[1:])
    return tuple(Replacement(pair[0], pair[1]) for pair in halves if len(pair) == 2)


def operations_in_patch(patch: str, path: str) -> list[Operation]:
    """`path` is the file that the step names, which a diff of one file is about whatever its header says."""
    if patch.lstrip().startswith("*** ") and _SECTION.search(patch):
        return list(_sections(patch))
    files = list(_files(patch.removesuffix("\n").split("\n")))
    found: list[Operation] = []
    for old_name, new_name, hunks in files:
        name = old_name if new_name == _NO_FILE else new_name
        name = path if path and len(files) == 1 else name
        if old_name == _NO_FILE:
            found.append(Write(name, "".join(hunk.new for hunk in hunks)))
        elif new_name == _NO_FILE:
            found += [Read(name, "".join(hunk.old for hunk in hunks), reaches_end=True), Delete(name)]
        else:
            found.append(Edit(name, hunks=hunks) if hunks else Touch(name))
    return found


def _sections(patch: str) -> Iterator[Operation]:
    _, *parts = _SECTION.split(patch.partition("\n*** End Patch")[0].removesuffix("\n") + "\n")
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, lines = name.strip(), body.split("\n")[:-1]
        if action == "Add":
            yield Write(path, "".join(f"{line[1:]}\n" for line in lines if line.startswith("+")))
        elif action == "Delete":
            yield Delete(path)
        else:
            moved = lines.pop(0).partition(":")[2].strip() if lines and lines[0].startswith("*** Move to:") else ""
            yield Edit(path, hunks=tuple(_unnumbered(lines)))
            if moved:
                yield Move(path, moved)


def _unnumbered(lines: list[str]) -> Iterator[Hunk]:
    anchor, first = "", 0
    for at, line in enumerate([*lines, "@@"]):
        if line.startswith(("@@", "*** End of File")):
            if at > first:
                yield Hunk(None, *_sides(lines[first:at]), reaches_end=line[0] == "*", anchor=anchor)
            anchor, first = line[2:].strip() if line[0] == "@" else "", at + 1


def _files(lines: list[str]) -> Iterator[tuple[str, str, tuple[Hunk, ...]]]:
    names, at = ("", ""), 0
    hunks: list[Hunk] = []
    while at < len(lines):
        if _is_header(lines, at):
            if hunks or any(names):
                yield *names, tuple(hunks)
            names, hunks, at = _names(lines[at], lines[at + 1]), [], at + 2
        elif lines[at].startswith("@@"):
            end = _end_of_hunk(lines, at)
            hunks.append(_hunk(lines[at], lines[at + 1 : end]))
            at = end
        else:
            at += 1
    if hunks or any(names):
        yield *names, tuple(hunks)


def _is_header(lines: list[str], at: int) -> bool:
    return lines[at].startswith("--- ") and at + 1 < len(lines) and lines[at + 1].startswith("+++ ")


def _names(*headers: str) -> tuple[str, str]:
    old, new = (_unquoted(header[4:].partition("\t")[0].strip()) for header in headers)
    if (old.startswith("a/") or old == _NO_FILE) and (new.startswith("b/") or new == _NO_FILE):
        return old.removeprefix("a/"), new.removeprefix("b/")
    return old, new


def _unquoted(name: str) -> str:
    try:
        is_quoted = name.startswith('"') and name.endswith('"')
        return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode() if is_quoted else name
    except UnicodeError:
        return name


def _end_of_hunk(lines: list[str], start: int) -> int:
    """Its counts tell a removed line that begins with dashes from the next file's header."""
    numbers = _NUMBERS.match(lines[start])
    left = int(numbers[2] or 1) + int(numbers[3] or 1) if numbers else 0
    for at in range(start + 1, len(lines)):
        sign = lines[at][:1]
        if sign not in " +-\\" or (left <= 0 and (_is_header(lines, at) or (numbers and not sign))):
            return at
        left -= 0 if sign == "\\" else 1 if sign in ("+", "-") else 2
    return len(lines)


def _hunk(header: str, body: list[str]) -> Hunk:
    old, new = _sides(body)
    if not (numbers := _NUMBERS.match(header)):
        return Hunk(None, old, new, is_whole_lines=False)
    at = max(0, int(numbers[1]) - bool(old))
    signs = [line[:1] or " " for line in body] or [" "]
    # A diff that gives context would give some after its last change too, if the file went on.
    return Hunk(at, old, new, "\\" in signs or (signs[-1] != " " and (signs[0] == " " or at == 0)))


def _sides(body: list[str]) -> tuple[str, str]:
    old: list[str] = []
    new: list[str] = []
    sides: tuple[list[str], ...] = ()
    for line in body:
        if line.startswith("\\"):
            for side in sides:
                side[-1] = side[-1].removesuffix("\n")
            continue
        sides = (new,) if line.startswith("+") else (old,) if line.startswith("-") else (old, new)
        for side in sides:
            side.append(f"{line[1:]}\n")
    return "".join(old), "".join(new)
