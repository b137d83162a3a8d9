"""The one line that says why a call failed."""

import re

from runreel.analysis.tool_details import ToolDetails
from runreel.schema.ansi import on_screen
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import one_line

_LENGTH = 300
_READ_AT_EACH_END = 4000
_LAST_LINES = 12
# What an agent puts around a command's output. It says that the command failed, and not why.
_WRAPPING = re.compile(
    r"(?:exit (?:code|status):?|(?:command|process) exited with (?:exit )?code) -?\d+\.?"
    r"|\[error\] tool reported failure|</?\w+>|[\W_]*",
    re.IGNORECASE,
)
_TELLS_OF_FAILURE = re.compile(r"error|fail|fatal|exception|denied|not found|cannot|timed out", re.IGNORECASE)
_STATES_AN_ERROR = re.compile(
    r"[\w.]*(?:Error|Exception): |(?:\S+ )?(?i:error|fatal|panic)(?:\[\w+\])?: |FAIL(?:ED)?\b"
    r"|\S+: .*(?:No such file or directory|command not found|Permission denied|syntax error)"
)


def error_line(call: ToolDetails, streamed: str = "") -> str:
    """A message opens with its point, and a program's output ends with it. `streamed` is the end of that output."""
    error = call.error or streamed
    opening = on_screen(error[:_READ_AT_EACH_END])
    is_output = call.kind == ToolKind.TERMINAL or call.exit_code or opening.startswith("Traceback") or not call.error
    # Of a value that was cut short, the end is some line from the middle.
    if not is_output or call.is_cut:
        return one_line(opening, _LENGTH)
    last = _lines(on_screen(error[-_READ_AT_EACH_END:]))[::-1][:_LAST_LINES]
    if not last or _TELLS_OF_FAILURE.search(last[0]):
        return one_line(last[0] if last else opening, _LENGTH)
    return one_line(next(filter(_STATES_AN_ERROR.match, [*last, *_lines(opening)[:1]]), last[0]), _LENGTH)


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.split("\n")) if not _WRAPPING.fullmatch(line)]
