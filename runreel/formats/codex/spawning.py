"""Ties the rollout of a subagent to the call that started it, when its parent's is on disk too."""

from pathlib import Path
from typing import NamedTuple

from runreel.formats.codex.files import DEEPEST, files_of, meta_of, parent_of
from runreel.formats.codex.history import time_of
from runreel.formats.peeking import lines_with
from runreel.schema.values import Record, as_dict, as_str, as_text, first_of


class Spawn(NamedTuple):
    # Of the main agent, however deep the subagent is.
    session_id: str
    # None for a subagent that no call started, such as a reviewer.
    call_id: str | None


def find_spawn(rollout: Path, meta: Record, depth: int = 0) -> Spawn | None:
    parent_id, own_id = parent_of(meta), as_str(meta.get("id"))
    if not own_id or parent_id == own_id or depth == DEEPEST or not (parents := files_of(rollout, parent_id)):
        return None
    above = find_spawn(parents[0], meta_of(parents[0]), depth + 1)
    return Spawn(above.session_id if above else parent_id, _naming(parents, own_id) or _under_way(parents, meta))


def _naming(parents: list[Path], thread_id: str) -> str | None:
    """The first record that names the subagent is of the call which started it."""
    for line in (line for parent in parents for line in lines_with(parent, thread_id.encode(errors="replace"))):
        payload = as_dict(line.get("payload"))
        # A message may name it too, but has no call.
        item = {} if "content" in as_dict(payload.get("item")) else as_dict(payload.get("item"))
        if call_id := as_str(first_of(payload, "call_id", "event_id") or item.get("id")):
            return call_id
    return None


def _under_way(parents: list[Path], meta: Record) -> str | None:
    """A subagent's file begins before its parent's names it, and a script need not name it at all."""
    began, task = time_of(meta.get("timestamp")), as_str(meta.get("agent_path")).rpartition("/")[2]
    if began is None or "thread_spawn" not in as_dict(as_dict(meta.get("source")).get("subagent")):
        return None
    found = None
    for line in (line for parent in parents for line in lines_with(parent, b"spawn_agent")):
        call = as_dict(line.get("payload"))
        given = as_text(first_of(call, "arguments", "input"))
        if given and task in given and (time_of(line.get("timestamp")) or 0) <= began:
            found = as_str(call.get("call_id")) or found
    return found
