"""The lines of a file that a tool showed the model."""

import re

from runreel.analysis.changes.operations import Read
from runreel.schema.values import Record, as_count, first_of

_NUMBERED = re.compile(r"^ *([0-9]{1,9})(?:→|\t|\| ?|: ?|\. )(.*)$", re.MULTILINE)
# SWE-agent's window, which came through a terminal.
_WINDOW = re.compile(r"\[File: .* \(([0-9]{1,9}) lines total\)\]")
_IN_WINDOW = re.compile(r"^([0-9]{1,9}):(.*?)\r?$", re.MULTILINE)
_CUT = re.compile(
    r"truncated|<response clipped>|more lines|showing lines|lines omitted|use .?offset|unchanged since", re.IGNORECASE
)
_NOT_CONTENT = ("<system-reminder>", "Here's the files and directories")
_FROM = ("offset", "start_line", "startLine", "line_number", "line_start")
_UP_TO = ("limit", "view_range", "end_line", "endLine", "line_end", "head", "tail", "max_lines", "line_ranges")
# Tools stop here unless they are asked for more.
_USUAL_LIMIT = 2000
_LINES_OF_PREAMBLE = 4


def read_in(path: str, arguments: Record, shown: str) -> Read:
    window = _WINDOW.match(shown)
    pattern = _IN_WINDOW if window else _NUMBERED
    opening = pattern.search(shown)
    is_part = first_of(arguments, *_UP_TO) is not None
    if not (opening and _is_listing(shown, opening)):
        is_whole = not (is_part or first_of(arguments, *_FROM) or shown.startswith(_NOT_CONTENT))
        is_whole = is_whole and not _CUT.search(shown[:100] + shown[-200:])
        return Read(path, shown, reaches_end=True) if shown and is_whole else Read(path)
    at, end = max(0, int(opening[1]) - 1), opening.start()
    lines: list[str] = []
    for numbered in pattern.finditer(shown, end):
        if numbered.start() > end + 1 or int(numbered[1]) != int(opening[1]) + len(lines):
            break
        lines.append(numbered[2])
        end = numbered.end()
    if window:
        reaches_end = at + len(lines) >= int(window[1])
    elif "<response clipped>" in lines[-1] or _CUT.search(shown[end:]) or pattern.search(shown, end):
        lines, reaches_end = lines[:-1], False
    else:
        limit = as_count(arguments.get("limit"))
        reaches_end = len(lines) < limit if limit else not is_part and len(lines) < _USUAL_LIMIT
    # Tools number the nothing that follows a file's last newline.
    if lines and not lines[-1] and not window:
        lines.pop()
    return Read(path, "".join(f"{line}\n" for line in lines), at, reaches_end)


def _is_listing(shown: str, opening: re.Match[str]) -> bool:
    """A file's own lines can begin with numbers, but what a tool puts before its listing is a label or a tag."""
    preamble = shown[: opening.start()].splitlines()
    is_labelled = all(line.startswith(("<", "[File", "(", "Here's the result")) for line in preamble if line)
    return len(preamble) <= _LINES_OF_PREAMBLE and is_labelled
