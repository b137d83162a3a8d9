"""Ties the lines of a Claude Code subagent to the call that started it."""

import itertools
from pathlib import Path

from runreel.formats.peeking import lines_with
from runreel.messages.content import text_of
from runreel.messages.message import ToolCall
from runreel.messages.reading import read_parts
from runreel.schema.events import EventFields
from runreel.schema.values import Json, Record, as_dict, as_str, as_text


class Subagents:
    """A subagent's first message is its call's `prompt`. That is the only link while the subagent still runs."""

    def __init__(self, path: Path | None, session_id: str) -> None:
        self._path = path
        self._session_id = session_id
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
            owner = {"agentId": agent_id or line_id, "parentActionId": call_id or self._call_in_parent(prompt, line)}
        self._owners[agent_id or line_id] = owner
        return owner

    def _call_in_parent(self, prompt: str, first_line: Record) -> str | None:
        """The last call with this prompt, before the subagent began, in the session's own file."""
        if self._path is None:
            return None
        folder = self._path.resolve().parent
        folder = folder.parents[1] if folder.name == "subagents" else folder
        parent = folder / f"{Path(self._session_id).name}.jsonl"
        if parent == self._path.resolve() or not parent.is_file():
            return None
        calls = [
            (as_text(line.get("timestamp")), part.id)
            for line in lines_with(parent, b'"prompt"')
            for part in read_parts(as_dict(line.get("message")).get("content"))
            if isinstance(part, ToolCall) and as_str(as_dict(part.arguments).get("prompt")).strip() == prompt != ""
        ]
        earlier = [call for call in calls if call[0] <= as_text(first_line.get("timestamp"))]
        return (earlier or calls)[-1][1] if calls else None


def subagent_files(transcript: Path, session_id: str) -> list[Path]:
    nested = (transcript.parent / Path(session_id).name / "subagents").glob("agent-*.jsonl")
    beside = (
        path
        for path in transcript.parent.glob("agent-*.jsonl")
        if any(line.get("sessionId") == session_id for line in itertools.islice(lines_with(path, b'"sessionId"'), 1))
    )
    return sorted([*nested, *beside])
