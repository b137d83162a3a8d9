"""What a tool's result says about how the call went. Only fields count, never words in the output."""

import re
from typing import NamedTuple

from runreel.schema.events import EventFields, plain
from runreel.schema.tool_kinds import ToolKind, kind_of
from runreel.schema.values import Json, Record, as_dict, as_number, as_records, as_str, unpacked

EXIT_NAMES: tuple[str, ...] = ("exitCode", "exit_code", "exitcode", "ExitCode", "exitStatus", "exit_status")
EXIT_NAMES += ("returncode", "returnCode", "return_code")
# These can mean anything, except beside a process's streams.
_VAGUE_EXIT_NAMES = ("code", "rc", "status")
_STREAMS = ("stdout", "stderr")
_ERROR_FLAGS = ("isError", "is_error")
_TELLING = frozenset((*EXIT_NAMES, *_STREAMS, *_ERROR_FLAGS))
_TELLING_KEY = re.compile(f'"(?:{"|".join(sorted(_TELLING))})"')
# Where protocols and frameworks put the tool's own report. Any other field is the tool's data.
_ENVELOPES: tuple[str, ...] = (
    "metadata",
    "outcome",
    "structuredContent",
    "structured_content",
    "result",
    "response",
    "output",
)
_ENVELOPES += ("value", "content")
# Python's own spelling of an MCP result and of a finished process, which is what `str()` leaves of them.
_PRINTED_MCP = ("meta=", "content=[", "CallToolResult(", "{'content': ", "{'meta': ", "{'_meta': ")
_PRINTED_ERROR_FLAG = re.compile(r"(?:isError|is_error)(?:=|': )True(?:,? '?\w+(?:=|': )[\w']+)*[)}]?\Z")
_PRINTED_PROCESS = re.compile(r"CompletedProcess\(args=.*?, returncode=(-?[0-9]{1,9})[,)]")
_CODEX_HEADERS = ("Command: ", "Chunk ID: ", "Exit code: ", "Wall time: ")
_CODEX_SCRIPT_HEADERS = ("Script completed\n", "Script failed\n", "Script terminated\n")
_CODEX_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?[0-9]{1,9})$", re.MULTILINE)
_GEMINI_OPENINGS = ("<untrusted_context>\nOutput: ", "Output: ", "Command: ")
_GEMINI_ENDING = re.compile(
    r"(?:\nError: \(none\))?(?:\nExit Code: (?:(-?[0-9]{1,9})|\(none\)))?(?:\nSignal: .*)?(?:\nBackground PIDs: .*)?"
    r"\nProcess Group PGID: \S+\s*(?:</untrusted_context>\s*)?\Z"
)
_RETURN_CODE = re.compile(r"<returncode>(-?[0-9]{1,9})</returncode>\s*(?:<output>\n?)?")


class Unwrapped(NamedTuple):
    output: str
    exit_code: int | float | None


def reports_failure(event: EventFields) -> bool:
    reports = _reports_in(event)
    return bool(reports) and (any(map(_flags_error, reports)) or bool(_first_exit_code(reports)))


def exit_code_of(event: EventFields) -> int | float | None:
    return _first_exit_code(_reports_in(event))


def mcp_result(result: Json) -> Record:
    """The MCP `CallToolResult` that a result holds as JSON text, if it does."""
    parsed = as_dict(_parsed(result)) if isinstance(result, str) else {}
    return parsed if isinstance(parsed.get("content"), list) and not parsed.keys().isdisjoint(_ERROR_FLAGS) else {}


def _reports_in(event: EventFields) -> list[Record]:
    """The objects that may say how the call went, the most direct first."""
    fields, result = plain(event), event.get("result")
    found = [] if _TELLING.isdisjoint(fields) else [fields]
    if isinstance(result, str):
        # Beside an exit code, text is what the command printed. A file's text is no report either.
        is_data = (found and _first_exit_code(found) is not None) or kind_of(fields.get("tool")) == ToolKind.TEXT_EDITOR
        result = None if is_data else _report_in_text(result)
    if isinstance(result, dict):
        found += _with_envelopes(result)
    elif isinstance(result, list):
        found += _processes_in(result)
    if isinstance(detail := fields.get("detail"), dict):
        # Manus nests a call's data under the tool's name.
        found += [detail, *as_records(list(detail.values()))]
    return found


def _with_envelopes(result: Record) -> list[Record]:
    inner = as_records([result[name] for name in _ENVELOPES if name in result])
    return [result, *inner, *_processes_in(result.get("output"))]


def _processes_in(listed: Json) -> list[Record]:
    """Of a shell tool that runs several commands, the first that failed, or else the first."""
    ran = [[each, as_dict(each.get("outcome"))] for each in as_records(listed) if "stdout" in each]
    return next(filter(_first_exit_code, ran), ran[0]) if ran else []


def _report_in_text(text: str) -> Json:
    if text.startswith(_PRINTED_MCP):
        return {"isError": _PRINTED_ERROR_FLAG.search(text[-200:]) is not None}
    if process := _PRINTED_PROCESS.match(text):
        return {"exitCode": int(process[1])}
    if text.startswith(("<returncode>", *_CODEX_HEADERS)):
        return {"exitCode": unwrap_output(text).exit_code}
    return _parsed(text)


def _parsed(text: str) -> Json:
    """Most results are not JSON, or not about this, and are spared the parsing."""
    return unpacked(text) if text[:20].lstrip()[:1] in ("{", "[") and _TELLING_KEY.search(text) else None


def _flags_error(report: Record) -> bool:
    return any(report.get(name) in (True, "true", "True") for name in _ERROR_FLAGS)


def _first_exit_code(reports: list[Record]) -> int | float | None:
    for report in reports:
        names = EXIT_NAMES if report.keys().isdisjoint(_STREAMS) else EXIT_NAMES + _VAGUE_EXIT_NAMES
        for name in names:
            code = as_number(report[name]) if name in report else None
            # A service that runs commands may put its HTTP status beside them.
            if code is not None and not (name in _VAGUE_EXIT_NAMES and code >= 200):
                return code
    return None


def unwrap_output(text: str) -> Unwrapped:
    """A command's own output and exit code, out of the report that an agent gives its model."""
    if text.startswith(_GEMINI_OPENINGS) and (ending := _GEMINI_ENDING.search(text, max(0, len(text) - 400))):
        output = text[: ending.start()].partition("Output: ")[2]
        return Unwrapped(output, int(ending[1]) if ending[1] else None)
    if match := _RETURN_CODE.match(text):
        return Unwrapped(text[match.end() :].removesuffix("</output>"), int(match[1]))
    if text.startswith(_CODEX_HEADERS + _CODEX_SCRIPT_HEADERS):
        header, divider, output = text.partition("\nOutput:")
        if divider:
            codes = _CODEX_EXIT.findall(header)
            return Unwrapped(output.removeprefix("\n"), int(codes[-1]) if codes else None)
    if text.startswith(('{"output":', '{"returncode":', '{\n  "returncode":')):
        report = as_dict(unpacked(text))
        code = as_number(as_dict(report.get("metadata")).get("exit_code", report.get("returncode")))
        if code is not None:
            return Unwrapped(as_str(report.get("output")), code)
    return Unwrapped(text, None)
