"""What Claude Code's own tools record beyond the text that the model saw."""

import re

from runreel.analysis.plans import task_of
from runreel.messages.attachments import attachments_in
from runreel.messages.content import text_of
from runreel.messages.message import ToolResult
from runreel.schema.events import EventFields
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_text, unpacked

_EXIT_CODE = re.compile(r"Exit code (-?[0-9]{1,9})")
_LINKS = re.compile(r"^Links: (\[.*\])$", re.MULTILINE)


def result_fields(result: ToolResult, details: Json) -> EventFields:
    content = result.content
    text = text_of(content)
    attachments = attachments_in(content)
    exit_code = _EXIT_CODE.match(text)
    listed = _LINKS.findall(text) if "Links: " in text else []
    links = [link for found in listed for link in as_records(unpacked(found))]
    return {
        "status": "error" if result.is_error else "success",
        "result": text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
        if text or attachments
        else content,
        "attachments": attachments,
        "exitCode": int(exit_code[1]) if exit_code else None,
        "diff": _unified_diff(as_dict(details).get("structuredPatch")) or None,
        "searchResults": links or None,
    }


def _unified_diff(hunks: Json) -> str:
    lines = []
    for hunk in as_records(hunks):
        old, new = (f"{hunk.get(side + 'Start')},{hunk.get(side + 'Lines')}" for side in ("old", "new"))
        lines += [f"@@ -{old} +{new} @@", *map(as_text, as_list(hunk.get("lines")))]
    return "\n".join(lines)


class Plan:
    """The task list, which `TodoWrite` replaces whole and `TaskCreate` and `TaskUpdate` change piece by piece."""

    def __init__(self) -> None:
        self._tasks: list[Record] = []

    def after(self, tool: str, arguments: Record) -> list[Record] | None:
        """The plan once this call has run; None if the call does not touch it."""
        if tool == "TodoWrite":
            self._tasks = [_task(number, todo) for number, todo in enumerate(as_records(arguments.get("todos")), 1)]
        elif tool == "TaskCreate":
            self._tasks = [*self._tasks, _task(len(self._tasks) + 1, arguments)]
        elif tool == "TaskUpdate" and "status" in arguments:
            change = {"status": task_of(arguments)["status"]}
            self._tasks = [
                task | change if task["id"] == as_text(arguments.get("taskId")) else task for task in self._tasks
            ]
        else:
            return None
        return self._tasks


def _task(number: int, fields: Record) -> Record:
    return {"id": str(number), **task_of(fields)}
