"""Ties the rollout of a Codex subagent to the call that started it, when both files are on disk."""

import glob
from pathlib import Path
from typing import NamedTuple

from runreel.formats.peeking import first_record, lines_with
from runreel.schema.values import Record, as_dict, as_str

_DEEPEST = 10


class Spawn(NamedTuple):
    # Of the main agent, however deep the subagent is.
    session_id: str
    call_id: str


def parent_of(meta: Record) -> str:
    spawn = as_dict(as_dict(as_dict(meta.get("source")).get("subagent")).get("thread_spawn"))
    return as_str(spawn.get("parent_thread_id"))


def find_spawn(rollout: Path, meta: Record, depth: int = 0) -> Spawn | None:
    parent_id, own_id = parent_of(meta), as_str(meta.get("id"))
    if not (parent_id and own_id) or "/" in parent_id or depth == _DEEPEST:
        return None
    for parent in _near(rollout, f"rollout-*{glob.escape(parent_id)}.jsonl"):
        # The first result that names the subagent is that of the call which started it.
        payloads = (as_dict(line.get("payload")) for line in lines_with(parent, own_id.encode()))
        if call_id := next(filter(None, (as_str(payload.get("call_id")) for payload in payloads)), ""):
            above = find_spawn(parent, _meta_of(parent), depth + 1)
            return Spawn(above.session_id if above else parent_id, call_id)
    return None


def subagent_files(rollout: Path, session_id: str) -> list[Path]:
    """Those of the same day, which is nearly all. Importing the folder finds the rest."""
    later = (path for path in sorted(rollout.parent.glob("rollout-*.jsonl")) if path != rollout)
    return [path for path in later if parent_of(_meta_of(path)) == session_id]


def _near(rollout: Path, pattern: str) -> list[Path]:
    """Rollouts are kept under `sessions/YYYY/MM/DD`, and a parent may have begun on an earlier day."""
    root = next((folder for folder in rollout.resolve().parents[3:4] if folder.name == "sessions"), None)
    return sorted(rollout.parent.glob(pattern)) or (sorted(root.glob(f"*/*/*/{pattern}")) if root else [])


def _meta_of(rollout: Path) -> Record:
    return as_dict(as_dict(first_record(rollout)).get("payload"))
