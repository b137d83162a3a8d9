"""Finds the one line that says why a step failed. Every search is of one line, cut short, so time is linear."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runreel.analysis.calls import ERROR
from runreel.analysis.text import traceback_of
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.ansi import ACTIVE, on_screen
from runreel.schema.labels import gettext_noop as _
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, as_dict, as_str, as_text, first_of, one_line, unpacked

NO_MESSAGE = _("No error message")
_LONGEST_LINE, _LONGEST_QUOTE = 1000, 300
# Of a long text, in characters.
_READ_AT_EACH_END = 30_000
# A command's output is its error if it is this short. A longer one with no sign of an error is only what it printed.
_FEW_LINES = 3

_TAGS = re.compile(r"</?(?:tool_use_error|error|stderr|stdout|output)>")
_EXIT = re.compile(
    r"\b(?:exit(?:ed)?(?: with)?(?: (?:non-zero )?(?:exit )?(?:code|status))?|return ?code)[:= ]{1,2}(-?\d{1,9})\b",
    re.IGNORECASE,
)
# They say that something failed, and not why.
_EMPTY_WORD = re.compile(
    r"an?|the|with|and|err|errors?|failed|failure|exception|command|process|script|tool|call|execution|reported|finished"
    r"|occurred|returned|non|zero|nonzero|unknown|none|null|true|false|output|no|stderr|stdout"
)
_LETTERS = re.compile(r"[^\W\d_]+")
_SUMMING_UP = re.compile(
    r"g?make(?:\[\d+\])?: \*\*\* .*Error \d|error: (?:could not compile|aborting due|test failed|subprocess-exited)"
    r"|(?:Error: )?Command failed\b|FAILED \(|[= ]*\d+ (?:failed|passed)|Tests?(?: Suites)?: |test result: |FAIL\s"
    r"|npm (?:ERR!|error) (?:code|errno|syscall|path|A complete log|command)\b|Found \d+ errors?|=+ .* =+$"
)
_HARMLESS = re.compile(
    r"warning\b|\bwarn\b|^\W*(?:note|hint|help|info|debug|ok|pass)\b|\b(?:0|no) (?:errors?|fail)|\.\.\. ok$|^[✓✔]"
    r"|^(?:raise|throw|except|catch|class|def|import|from|return|assert|if|at|File) |^[>$+#|]|^\d+ ?[|:]\s",
    re.IGNORECASE,
)
_PYTHON = "Traceback (most recent call last)"
_PYTEST = re.compile(r"E {3,}(\S.*)|(?:FAILED|ERROR) \S+\.py\S* - (.*)")
_EXCEPTION = r"(?<![\w.$])[\w.$]*(?:Error|Exception)(?: \[\w+\])?"
_PLAIN_ERROR = re.compile(
    rf"{_EXCEPTION}: \S|^{_EXCEPTION}$|(?:^|[:\]] )(?i:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?: \S|panicked at "
    r"|command not found|^npm (?:ERR!|error) |Segmentation fault"
)
_FAILED_TEST = re.compile(r"(?:--- FAIL:|FAIL:|FAILED|not ok \d+|[●✕✗✖×]) ")
_TROUBLE = re.compile(
    r"(?<![\w/.-])(?:errors?|fail(?:s|ed|ure)?|fatal|exception|cannot|can't|could not|couldn't|unable|denied|refused"
    r"|not (?:found|exist|permitted|allowed|recognized|a)|no such|invalid|illegal|unknown|unrecognized|unexpected"
    r"|undefined|missing|timed out|timeout|killed|aborted|forbidden|unauthorized|rejected|blocked|exceeded|conflict"
    r"|no space|out of memory|(?-i:ENO[A-Z]+|ECONN[A-Z]+|EACCES|EPERM))(?![\w/-]|\.\w)|错误|失败|异常|不存在|超时|拒绝",
    re.IGNORECASE,
)
# The reason is on the next line.
_LEADS_ON = re.compile(r"(?:errors?|issues?|failed|exception|panicked at \S+):$", re.IGNORECASE)
# Under a message's first line, it says which kind of failure that was.
_NAMES_THE_KIND = re.compile(rf"[-\w ]{{0,12}}{_EXCEPTION}: \S|(?i:http|status)[\w :=]{{0,8}}[45]\d\d\b")
_MESSAGES = ("message", "msg", "error", "errors", "detail", "error_description", "errorMessage", "reason", "title")
_CODES = ("name", "type", "code", "status", "statusCode", "status_code")
_DEEPEST = 4


class Reason(NamedTuple):
    # What tells this failure from other kinds. It is never empty.
    gist: str
    # For a reader: the same line, with the rest of its message; or, where no line says why, the last one printed.
    quote: str


def error_line(call: ToolDetails, streamed: str = "") -> str:
    """Empty, unless the call failed. `streamed` is what it sent to a terminal."""
    return reason_of(call, streamed).quote if call.event.get("status") == ERROR else ""


def is_said(call: ToolDetails) -> bool:
    """Whether its own events say why it failed, so that what it streamed need not be read."""
    said = as_text(call.event.get("errorMsg")) or call.output
    return bool(_first(_lines(said[:_LONGEST_LINE])))


def reason_of(call: ToolDetails, streamed: str = "") -> Reason:
    event, result = call.event, as_dict(unpacked(call.event.get("result")))
    ran = call.kind == ToolKind.TERMINAL or call.exit_code is not None
    stated = _lines(_in_words(event.get("errorMsg") or result.get("error")))
    if line := _of_message(stated) or _of_output(_lines(traceback_of(event))):
        return _quoted(line, stated, ran)
    stderr = _lines(as_str(result.get("stderr")))
    output = _lines(_in_words(call.output or _said_by(event.get("result"), ran)))
    if streamed and not is_said(call):
        output += _lines(streamed)
    if line := _of_command(stderr, output) if ran else _of_message(output):
        return _quoted(line, output, ran)
    if not (stated or output or call.exit_code) and (line := _of_message(_lines(as_str(event.get("description"))))):
        return _quoted(line, [], ran)
    gist = _for_want_of_a_reason([*stated, *stderr, *output], call.exit_code)
    # Of a value that was cut short, the end is some line from the middle.
    last = "" if call.is_cut else _first(output[::-1])
    return Reason(gist or NO_MESSAGE, one_line(last or gist, _LONGEST_QUOTE))


def _quoted(line: str, lines: list[str], ran: bool) -> Reason:
    goes_on = (line.endswith(":") or not ran) and lines and _tidy(lines[0]) == line
    return Reason(line, one_line(_tidy(" ".join(lines[:_LONGEST_QUOTE])) if goes_on else line, _LONGEST_QUOTE))


def _said_by(result: Json, ran: bool) -> Json:
    """Without output, a command's result is only figures."""
    return first_of(result, *_MESSAGES) if ran else result


def _in_words(value: Json, depth: int = 0) -> str:
    """Of an error as JSON, its codes and its message. Its other fields hold ids and echo the request."""
    if isinstance(value, str) and len(value) > _READ_AT_EACH_END:
        return value
    data = unpacked(value)
    if depth < _DEEPEST and isinstance(data, list) and data and first_of(data[0], *_MESSAGES):
        return _in_words(data[0], depth + 1)
    if depth == _DEEPEST or not isinstance(data, dict):
        return "" if value is None or isinstance(value, bool) or value == [] else as_text(value)
    message = next(filter(None, (_in_words(data.get(name), depth + 1) for name in _MESSAGES)), "")
    if not message:
        return as_text(data) if data else ""
    codes = [(name, data[name]) for name in _CODES if isinstance(data.get(name), str | int)]
    words = [code if isinstance(code, str) else f"{name} {code}" for name, code in codes]
    return ": ".join([*(word for word in words if _says_something(word) and word not in message), message])


def _lines(text: str) -> list[str]:
    if len(text) > 2 * _READ_AT_EACH_END:
        head, tail = text[:_READ_AT_EACH_END], text[-_READ_AT_EACH_END:]
        text = "\n".join((head.rpartition("\n")[0] or head, tail.partition("\n")[2]))
    lines = (line[:_LONGEST_LINE].rstrip() for line in _TAGS.sub("", on_screen(text)).splitlines())
    return [line for line in lines if line]


def _of_message(lines: list[str]) -> str:
    """A message begins with its point, unless that is only that a command failed."""
    if raised := _of_python(lines):
        return raised
    first = next((at for at, line in enumerate(lines) if _says_something(line)), None)
    if first is None:
        return ""
    if _SUMMING_UP.match(lines[first]):
        return _of_output(lines) or _first(lines[first + 1 :][::-1])
    if not _TROUBLE.search(lines[first]):
        return _of_output(lines) or _tidy(lines[first])
    # After a colon comes what the message quotes, which may be any code.
    is_complete = lines[first].endswith(":") or _PLAIN_ERROR.search(lines[first])
    kinds = [] if is_complete else filter(_NAMES_THE_KIND.match, lines[first + 1 : first + _FEW_LINES])
    return _tidy(" ".join([_with_reason(lines, first), *kinds]))


def _of_command(stderr: list[str], output: list[str]) -> str:
    return _of_output(stderr + output) or _first(stderr[::-1]) or _of_few(output)


def _of_output(lines: list[str]) -> str:
    """The first error is the cause, and those after it are often its effects."""
    if raised := _of_python(lines):
        return raised
    for sign in (_PLAIN_ERROR.search, _FAILED_TEST.match, _TROUBLE.search):
        for at, line in enumerate(map(str.strip, lines)):
            if sign(line) and not _is_aside(line) and _says_something(found := _with_reason(lines, at)):
                return found
    return ""


def _of_python(lines: list[str]) -> str:
    return _tidy(next(_of_pytest(lines), "") or next(_of_traceback(lines), ""))


def _of_pytest(lines: list[str]) -> Iterator[str]:
    said = [match[1] or match[2] for line in lines if (match := _PYTEST.match(line))]
    yield from (line for line in said if line.startswith("assert ") or _PLAIN_ERROR.match(line))
    yield from said


def _of_traceback(lines: list[str]) -> Iterator[str]:
    """The exception follows the last traceback's frames, which are indented. A log may put a prefix before each."""
    start = max((at for at, line in enumerate(lines) if _PYTHON in line), default=len(lines))
    frames = lines[start + 1 :]
    if frames and (indent := frames[0].find('  File "')) >= 0:
        yield from (line[indent:] for line in frames if line[indent : indent + 1].strip())
    else:
        yield from (line for line in frames[::-1] if _PLAIN_ERROR.match(line))


def _of_few(lines: list[str]) -> str:
    said = list(dict.fromkeys(filter(_says_something, lines)))
    return _first(said[::-1]) if len(said) <= _FEW_LINES else ""


def _first(lines: list[str]) -> str:
    telling = (line for line in map(_tidy, lines) if not _is_aside(line))
    return next(filter(_says_something, telling), "")


def _for_want_of_a_reason(lines: list[str], code: float | None) -> str:
    if summary := next((line for line in lines if _SUMMING_UP.match(line) and _says_something(line)), ""):
        return _tidy(summary)
    codes = (match[1] for line in (*lines[:1], *lines[-2:]) if (match := _EXIT.search(line)))
    if said := code or next(codes, None):
        return f"Exit code {said}"
    return _tidy(lines[0]) if lines and not _says_something(lines[0]) else ""


def _with_reason(lines: list[str], at: int) -> str:
    following = lines[at + 1 : at + 2] if _LEADS_ON.search(lines[at][-200:]) else []
    return _tidy(" ".join([lines[at], *(line for line in following if not line.startswith("```"))]))


def _is_aside(line: str) -> bool:
    return bool(_SUMMING_UP.match(line) or _HARMLESS.search(line[:200]))


def _says_something(line: str) -> bool:
    return not all(map(_EMPTY_WORD.fullmatch, _LETTERS.findall(_EXIT.sub("", line[:200]).lower())))


def _tidy(line: str) -> str:
    return " ".join(ACTIVE.sub(" ", line).split())[:_LONGEST_LINE]
