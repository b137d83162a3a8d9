"""What lies beside a Gemini CLI session: its project, and its subagents in a folder that has its id for a name."""

import glob
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runreel.formats.peeking import first_record, lines_with
from runreel.messages.content import text_of
from runreel.schema.values import Json, Record, as_dict, as_records, as_str, as_text


class Parent(NamedTuple):
    session_id: str
    path: Path


def is_header(record: Json) -> bool:
    return {"sessionId", "projectHash", "startTime"} <= as_dict(record).keys()


def project_root(path: Path | None) -> str | None:
    with suppress(OSError, UnicodeError):
        if path and path.parent.name == "chats":
            return (path.parent.parent / ".project_root").read_text(encoding="utf-8").strip()
    return None


def subagent_files(path: Path, session_id: str) -> list[Path]:
    is_name = session_id.replace("-", "").replace("_", "").isalnum()
    return sorted((path.parent / session_id).glob("*.jsonl")) if is_name else []


def parent_log(path: Path | None) -> Parent | None:
    if path is None:
        return None
    folder = path.resolve().parent
    for log in sorted(folder.parent.glob(f"session-*{glob.escape(folder.name[:8])}.jsonl")):
        if as_dict(first_record(log)).get("sessionId") == folder.name:
            return Parent(folder.name, log)
    return None


def spawning_call(parent: Path, header: Record, opening: list[Record]) -> str | None:
    """A call names its subagent only once it has ended. Until then, the prompt is the only link."""
    calls = {
        as_text(call.get("id")): call
        for line in lines_with(parent, b'"toolCalls"')
        if as_text(line.get("timestamp")) <= as_text(header["startTime"]) or header["sessionId"] in _agents_of(line)
        for call in as_records(line.get("toolCalls"))
    }
    asked = "\n".join(text_of(message.get("content")) for message in opening)
    named = [call_id for call_id, call in calls.items() if call.get("agentId") == header["sessionId"]]
    prompts = {
        call_id: prompt
        for call_id, call in reversed(calls.items())
        if not call.get("agentId") and (prompt := as_str(as_dict(call.get("args")).get("prompt"))) and prompt in asked
    }
    return named[0] if named else max(prompts, key=lambda call_id: len(prompts[call_id]), default=None)


def _agents_of(message: Record) -> list[Json]:
    return [call.get("agentId") for call in as_records(message.get("toolCalls"))]
