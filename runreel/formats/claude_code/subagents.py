"""Ties the lines of a Claude Code subagent to the call that started it."""

import itertools
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from runreel.errors import InvalidInput
from runreel.formats.peeking import lines_with
from runreel.messages.content import text_of
from runreel.messages.message import Part, ToolCall, ToolResult
from runreel.messages.reading import read_parts
from runreel.schema.events import EventFields
from runreel.schema.values import Json, Record, as_dict, as_str, as_text, parse

# The ids of the agents that Claude Code starts itself, for `/btw` and such.
_WITHOUT_CALL = ("aside_question", "acompact", "aprompt_suggestion")


class Subagents:
    """A subagent's first message is its call's `prompt`. That is the only link while the subagent still runs."""

    def __init__(self, path: Path | None, session_id: str) -> None:
        self._path = path and path.resolve()
        self.parent = self._path and _parent_of(self._path, session_id)
        self._waiting_prompts: dict[str, str] = {}
        # By agent id; transcripts from before agent ids are followed from line to line instead.
        self._owners: dict[str, EventFields] = {}

    def started(self, call_id: str, arguments: Json) -> None:
        if prompt := as_str(as_dict(arguments).get("prompt")):
            self._waiting_prompts[call_id] = prompt.strip()

    def finished(self, call_id: str) -> None:
        self._waiting_prompts.pop(call_id, None)

    def owner_of(self, line: Record) -> EventFields:
        """The `agentId` and `parentActionId` for a line's events."""
        if not line.get("isSidechain"):
            return {}
        agent_id, line_id = as_str(line.get("agentId")), as_text(line.get("uuid"))
        owner = self._owners.get(agent_id or as_text(line.get("parentUuid")))
        if owner is None:
            prompt = text_of(as_dict(line.get("message")).get("content")).strip()
            call_id = next((call for call, waiting in self._waiting_prompts.items() if waiting == prompt), None)
            self.finished(call_id or "")
            call_id = call_id or self._call_on_disk(agent_id, prompt, as_text(line.get("timestamp")))
            owner = {"agentId": agent_id or line_id, "parentActionId": call_id}
        self._owners[agent_id or line_id] = owner
        return owner

    def _call_on_disk(self, agent_id: str, prompt: str, began: str) -> str | None:
        """What was recorded outranks a prompt, which several calls may share."""
        if self._path is None:
            return None
        if named := as_str(_metadata_of(self._path).get("toolUseId")):
            return named
        if self.parent is None:
            return None
        # A workflow's agents are in a folder that is named after its run.
        run = self._path.parent.name if self._path.parent.parent.name == "workflows" else ""
        if found := _call_answered_with(self.parent, "runId" if run else "agentId", run or agent_id):
            return found
        if run:
            return _latest_call([self.parent], b'"Workflow"', began, lambda call: call.name == "Workflow")
        if agent_id.startswith(_WITHOUT_CALL):
            return None

        def has_prompt(call: ToolCall) -> bool:
            asked = as_str(as_dict(call.arguments).get("prompt")).strip()
            # A teammate's is wrapped in a tag.
            return asked != "" and (asked == prompt or (prompt.startswith("<") and asked in prompt))

        # Subagents can start their own.
        others = (path for path in self._path.parent.glob("agent-*.jsonl") if path != self._path)
        return _latest_call([self.parent], b'"prompt"', began, has_prompt) or _latest_call(
            others, b'"prompt"', began, has_prompt
        )


def _parent_of(path: Path, session_id: str) -> Path | None:
    """The session's own file, if this is another."""
    nested = next((folder for folder in path.parents[:3] if folder.name == "subagents"), None)
    parent = (nested.parent.parent if nested else path.parent) / f"{Path(session_id).name}.jsonl"
    return parent if parent != path and os.path.isfile(parent) else None  # noqa: PTH113 (must not raise)


def _metadata_of(path: Path) -> Record:
    try:
        return as_dict(parse(path.with_suffix(".meta.json").read_bytes()))
    except (OSError, InvalidInput):
        return {}


def _parts_of(line: Record) -> list[Part]:
    return read_parts(as_dict(line.get("message")).get("content"))


def _call_answered_with(path: Path, field: str, value: str) -> str | None:
    lines = lines_with(path, value.encode()) if value else ()
    answers = (line for line in lines if as_dict(line.get("toolUseResult")).get(field) == value)
    return next((part.call_id for line in answers for part in _parts_of(line) if isinstance(part, ToolResult)), None)


def _latest_call(paths: Iterable[Path], marker: bytes, before: str, fits: Callable[[ToolCall], bool]) -> str | None:
    calls = [
        (as_text(line.get("timestamp")), part.id)
        for path in paths
        for line in lines_with(path, marker)
        for part in _parts_of(line)
        if isinstance(part, ToolCall) and fits(part)
    ]
    earlier = [call for call in calls if call[0] <= before]
    return (earlier or calls)[-1][1] if calls else None


def subagent_files(transcript: Path, session_id: str) -> list[Path]:
    nested = (transcript.parent / Path(session_id).name / "subagents").rglob("agent-*.jsonl")
    beside = (
        path
        for path in transcript.parent.glob("agent-*.jsonl")
        if any(line.get("sessionId") == session_id for line in itertools.islice(lines_with(path, b'"sessionId"'), 1))
    )
    return sorted([*nested, *beside])
