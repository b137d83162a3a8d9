"""What Codex reports of a tool's work, as a call. Old rollouts, new ones and `exec --json` spell it differently."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from runreel.messages.attachments import attachments_in
from runreel.schema.events import EventFields
from runreel.schema.values import Json, Record, as_dict, as_number, as_records, as_str, as_text, first_of, present


class Work(NamedTuple):
    name: str
    arguments: Json
    result: Json = None
    # For the event of its result.
    fields: EventFields = {}


def work_in(item: Record) -> Work | None:
    """None if the item is of no known tool."""
    kind = as_str(item.get("type")).lower().replace("_", "")
    return _READERS[kind](item) if kind in _READERS else None


def has_failed(item: Record) -> bool:
    is_refused = item.get("status") in ("failed", "declined", "interrupted") or item.get("success") is False
    return is_refused or bool(item.get("error")) or "Err" in as_dict(item.get("result"))


def error_in(item: Record) -> str | None:
    error = item.get("error") or as_dict(item.get("result")).get("Err")
    return as_text(first_of(error, "message") or error) or None


def _command(item: Record) -> Work:
    command = words = item.get("command")
    if isinstance(command, str):
        with suppress(ValueError):
            words = shlex.split(command)
    if isinstance(words, list) and len(words) == 3 and words[1] in ("-c", "-lc"):
        command = words[2]
    output = as_str(item.get("aggregated_output")) or as_str(item.get("stdout")) + as_str(item.get("stderr"))
    return Work("exec_command", {"cmd": command}, output, {"exitCode": as_number(item.get("exit_code"))})


def _patch(item: Record) -> Work:
    changes = item.get("changes")
    # `exec --json` names the files and no more. Without the item's id, edits of one file would look like a loop.
    listed = [(as_text(change.get("path")), change) for change in as_records(changes)]
    patch = "\n".join(_file_patch(path, as_dict(change)) for path, change in listed or as_dict(changes).items())
    output = as_str(item.get("stdout")) + as_str(item.get("stderr"))
    return Work("apply_patch", present(patch=patch, item=item.get("id") if listed else None), output)


def _file_patch(path: str, change: Record) -> str:
    action = as_str(first_of(change, "type", "kind")) or next(iter(change), "update")
    # Early versions put the details under the action's name.
    change = as_dict(change.get(action)) or change
    lines = [f"*** {action.capitalize()} File: {path}"]
    if moved := as_str(change.get("move_path")):
        lines.append(f"*** Move to: {moved}")
    sign = "-" if action == "delete" else "+"
    lines += (sign + line for line in as_str(change.get("content")).splitlines())
    return "\n".join([*lines, *as_str(change.get("unified_diff")).splitlines()])


def _mcp(item: Record) -> Work:
    asked, result = as_dict(item.get("invocation")) or item, item.get("result")
    result = as_dict(result).get("Ok", result)
    name = f"mcp__{as_text(asked.get('server'))}__{as_text(asked.get('tool'))}"
    return Work(name, asked.get("arguments"), result, {"attachments": attachments_in(first_of(result, "content"))})


def _search(item: Record) -> Work:
    return Work(
        "web_search", as_dict(item.get("action")) | present(query=item.get("query") or None), item.get("results")
    )


def _collaboration(item: Record) -> Work:
    name = as_str(item.get("tool"))
    arguments = present(prompt=item.get("prompt"), agents=item.get("receiver_thread_ids") or None)
    return Work("wait_agent" if name == "wait" else name, arguments, item.get("agents_states") or None)


def _subagent(item: Record) -> Work:
    name = {"started": "spawn_agent", "interrupted": "interrupt_agent"}.get(as_str(item.get("kind")), "send_message")
    return Work(name, {"task": item.get("agent_path")}, {"agent_id": item.get("agent_thread_id")})


def _dynamic(item: Record) -> Work:
    return Work(as_str(item.get("tool")), item.get("arguments"), item.get("content_items"))


def _image(item: Record) -> Work:
    return Work("view_image", {"path": item.get("path")})


_READERS: dict[str, Callable[[Record], Work]] = {
    kind: reader
    for reader, kinds in (
        (_command, "commandexecution execcommandend"),
        (_patch, "filechange patchapplyend"),
        (_mcp, "mcptoolcall mcptoolcallend"),
        (_search, "websearch websearchend"),
        (_collaboration, "collabagenttoolcall collabtoolcall"),
        (_subagent, "subagentactivity"),
        (_dynamic, "dynamictoolcall"),
        (_image, "imageview viewimagetoolcall"),
    )
    for kind in kinds.split()
}
