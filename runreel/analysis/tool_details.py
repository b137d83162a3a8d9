"""Finds the command, path, output and so on in a tool call, under the names that different agents give them."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property

from runreel.analysis.browser_actions import action_in, is_browser_tool
from runreel.analysis.results import exit_code_of, mcp_result, unwrap_output
from runreel.messages.content import text_of
from runreel.schema.events import EventFields, plain
from runreel.schema.tool_kinds import ToolKind, kind_of
from runreel.schema.values import (
    Json,
    Record,
    as_dict,
    as_list,
    as_records,
    as_str,
    as_text,
    first_of,
    one_line,
    unpacked,
)

_SUMMARY_LENGTH = 160
_PATHS = ("absolute_path", "dir_path", "target_file", "target_directory", "target_notebook")
_OLD = ("old_string", "old_str", "oldContent", "old_content", "old_text", "oldString", "oldText", "old", "before")
_NEW = ("new_string", "new_str", "newContent", "new_content", "new_text", "newString", "newText", "new", "after")
# Aider's, Cline's and Roo Code's marks around a block that replaces one text with another.
_SEARCH = re.compile(r"^(?:<{3,}|-{3,}) SEARCH>?\r?\n(?::\w+_line:.*\n){0,2}(?:-{7}\n)?", re.MULTILINE)
_DIVIDER = re.compile(r"^={7}\r?$\n?", re.MULTILINE)
_REPLACE = re.compile(r"^(?:>{3,}|\+{3,}) REPLACE", re.MULTILINE)


@dataclass(frozen=True)
class Edit:
    before: str
    after: str


@dataclass
class ToolDetails:
    """A view of a call's merged events (see `calls.merge`). No field is trusted to have the expected type."""

    event: EventFields

    @property
    def kind(self) -> ToolKind:
        return kind_of(self.event.get("tool"))

    @property
    def name(self) -> str:
        return one_line(as_text(first_of(self.event, "toolName", "tool")), 80) or "tool"

    @property
    def is_cut(self) -> bool:
        """Whether it was read with only the beginning of a long value."""
        return "longValues" in self.event or bool(self.event.get("cut"))

    @cached_property
    def arguments(self) -> Json:
        return unpacked(self.event.get("arguments"))

    @cached_property
    def detail(self) -> Record:
        """Manus nests a call's data one level down, under the tool's name."""
        nested = as_dict(first_of(self.event, "detail", "argumentsDetail"))
        return next((value for value in nested.values() if isinstance(value, dict)), {})

    def find(self, *names: str) -> Json:
        sources = (self.arguments, self.detail, self.event.get("result"), self.event)
        return next((found for source in sources if (found := first_of(source, *names)) is not None), None)

    @property
    def command(self) -> str:
        command = self.find("command", "cmd", "keystrokes", "code", "script", "chars")
        if command is None and (several := as_list(first_of(self.arguments, "commands"))):
            return "\n".join(as_text(first_of(each, "command") or each) for each in several)
        if isinstance(command, list) and all(isinstance(word, str) for word in command):
            return command[2] if len(command) == 3 and command[1] in ("-c", "-lc") else shlex.join(command)
        return as_text(command) or as_str(self.arguments)

    @property
    def exit_code(self) -> int | float | None:
        return exit_code_of(self.event)

    @property
    def output(self) -> str:
        """The result as text, if it is text or plainly holds some; otherwise ""."""
        result = mcp_result(self.event.get("result")) or self.event.get("result")
        if isinstance(result, dict):
            streams = [as_str(result.get(name)) for name in ("output", "stdout", "stderr")]
            return "\n".join(filter(None, streams)) or text_of(first_of(result, "content", "text"))
        if isinstance(result, list):
            return text_of(result) if all(as_dict(block).get("type") for block in result) else ""
        if result is not None:
            return unwrap_output(as_text(result)).output
        lines = self.detail.get("output")
        text = "\n".join(map(as_text, lines)) if isinstance(lines, list) else as_text(lines)
        return text or as_text(first_of(self.event, "content", "output"))

    @property
    def error(self) -> str:
        if self.event.get("status") != "error":
            return ""
        stated = as_text(first_of(self.event, "errorMsg") or first_of(self.event.get("result"), "error"))
        return stated or self.output or as_text(first_of(self.event, "result", "description"))

    @property
    def path(self) -> str:
        if path := as_str(self.find("file_path", "path", "filePath", "notebook_path", "filename", "file", *_PATHS)):
            return path
        if files := as_records(first_of(self.arguments, "files")):
            return as_str(files[0].get("path"))
        headers = (line for line in self.patch.splitlines() if line.startswith(("*** ", "+++ ")))
        names = (
            line[4:].partition(" File: ")[2] if line[0] == "*" else line[4:].removeprefix("b/") for line in headers
        )
        return next(filter(None, names), "")

    @property
    def patch(self) -> str:
        patch = as_str(self.find("diff", "patch", "patchText")) or as_str(
            first_of(self.arguments, "input") or self.arguments
        )
        return patch if patch.lstrip().startswith(("*** ", "--- ", "diff ", "@@", "Index: ")) else ""

    @property
    def edits(self) -> list[Edit]:
        """What the call replaced with what. A new file is an edit of nothing."""
        if blocks := _replacements(as_str(first_of(self.arguments, "diff"))):
            return blocks
        sources = as_records(as_dict(self.arguments).get("edits"))
        sources = sources or [
            self.detail,
            as_dict(self.event.get("result")),
            as_dict(self.arguments),
            plain(self.event),
        ]
        pairs = [(first_of(source, *_OLD), first_of(source, *_NEW, "content")) for source in sources]
        edits = [Edit(as_text(old), as_text(new)) for old, new in pairs if old is not None]
        if edits:
            return edits if "edits" in as_dict(self.arguments) else edits[:1]
        written = first_of(self.arguments, "file_text", *_NEW, "content", "contents")
        if written is None and self.detail.get("action") in ("write", "update"):
            written = self.detail.get("content")
        return [] if written is None else [Edit("", as_text(written))]

    @property
    def url(self) -> str:
        return as_str(self.event.get("url")) or as_str(self.find("url", "link"))

    @property
    def browser_action(self) -> str:
        """Without the words that its name says."""
        if action := action_in(arguments := as_dict(self.arguments)):
            # A bare "reload" says less than it does with its page.
            action += f" {self.url}" * (arguments.keys() == {"action"} and isinstance(arguments["action"], str))
            return f"{action} ".removeprefix(f"{self.name} ").strip()
        # Manus says it in words.
        return " ".join(
            filter(None, (as_str(first_of(self.event.get("message"), name)) for name in ("action", "param")))
        )

    @property
    def query(self) -> str:
        query = self.find("query", "queries", "q", "pattern", "search_term", "glob_pattern", "regex")
        return " · ".join(map(as_text, query)) if isinstance(query, list) else as_text(query)

    @property
    def search_results(self) -> list[Record]:
        result = unpacked(self.event.get("result"))
        found = self.find("searchResults", "results", "images") or first_of(result, "results") or result
        return [hit for hit in as_records(found) if first_of(hit, "title", "url", "link", "src", "image")]

    @property
    def summary(self) -> str:
        """One line that tells this call from others of its tool."""
        specific = {
            ToolKind.TERMINAL: lambda: self.command,
            ToolKind.TEXT_EDITOR: lambda: " in ".join(filter(None, (self.query, short_path(self.path)))),
            ToolKind.BROWSER: lambda: self.browser_action or self.url,
            ToolKind.COMPUTER_USE: lambda: self.browser_action,
            ToolKind.OTHER: lambda: self.browser_action if is_browser_tool(self.name) else self.query,
        }
        text = specific[self.kind]() if self.kind in specific else self.query
        text = text or as_str(self.find("description", "brief", "subject", "title", "task", "prompt", "question"))
        text = text or as_str(first_of(self.event.get("message"), "param"))
        if not text and isinstance(self.arguments, dict):
            plain = {name: value for name, value in self.arguments.items() if not isinstance(value, dict | list)}
            text = ", ".join(f"{name}: {as_text(value)[:_SUMMARY_LENGTH]}" for name, value in plain.items())
        return one_line(text or as_str(self.arguments), _SUMMARY_LENGTH)


def _replacements(text: str) -> list[Edit]:
    halves = (_DIVIDER.split(_REPLACE.split(block, 1)[0], 1) for block in _SEARCH.split(text)[1:])
    return [Edit(*pair) for pair in halves if len(pair) == 2]


def short_path(path: str) -> str:
    parts = path.split("/")
    return path if len(parts) <= 4 else "/".join(["…", *parts[-3:]])
