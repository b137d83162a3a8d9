"""Finds what belongs with a rollout on disk: its thread's other files, its subagents, and its name."""

import glob
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from runreel.formats.peeking import first_record, lines_with
from runreel.schema.values import Record, as_count, as_dict, as_str

DEEPEST = 10
_LONGEST_LINEAGE = 100
_ENDINGS = (".jsonl", ".jsonl.zst", ".jsonl.gz")


def parent_of(meta: Record) -> str:
    spawn = as_dict(as_dict(as_dict(meta.get("source")).get("subagent")).get("thread_spawn"))
    return as_str(spawn.get("parent_thread_id") or meta.get("parent_thread_id"))


def meta_of(rollout: Path) -> Record:
    return as_dict(as_dict(first_record(rollout)).get("payload"))


def rollouts_near(rollout: Path, name_part: str = "") -> list[Path]:
    """Beside it, or anywhere in Codex's folder. The oldest first, and one form of each."""
    pattern = f"rollout-*{glob.escape(name_part)}*" if name_part else "rollout-*"
    if "/" in name_part or "\0" in name_part:
        return []
    found = list(rollout.parent.glob(pattern))
    if home := _home_of(rollout):
        found += [*home.glob(f"sessions/*/*/*/{pattern}"), *home.glob(f"archived_sessions/{pattern}")]
    forms = sorted((path for path in found if path.name.endswith(_ENDINGS)), key=lambda path: path.name, reverse=True)
    return list({_stem(path): path for path in forms}.values())[::-1]


def files_of(rollout: Path, thread_id: str) -> list[Path]:
    """A thread goes on in a new file, `…THREAD_ROLLOUT.jsonl`, each time the user goes back in it."""
    named = rollouts_near(rollout, thread_id) if thread_id else []
    return [path for path in named if _stem(path).endswith(thread_id) or f"{thread_id}_" in path.name]


def family_of(rollout: Path, thread_id: str, with_subagents: bool) -> list[Path]:
    """The thread's other files, and those of its subagents and theirs."""
    found, threads = files_of(rollout, thread_id), {thread_id}
    for path in rollouts_near(rollout) if with_subagents else ():
        own_id, parent_id = _ids_in(path)
        if parent_id in threads:
            threads.add(own_id)
            found.append(path)
    return [path for path in found if _stem(path) != _stem(rollout)]


def base_of(rollout: Path, meta: Record) -> Path | None:
    """The file whose history this one goes on from, in place of copying it."""
    name = as_str(as_dict(meta.get("history_base")).get("thread_id"))
    named = rollouts_near(rollout, name) if name else []
    return next((path for path in named if _stem(path).endswith(name) and _stem(path) != _stem(rollout)), None)


def lines_taken(base: Path, meta: Record) -> Iterator[Record]:
    """Those of `base` that the rollout with this header goes on from."""
    end = as_count(as_dict(meta.get("history_base")).get("end_ordinal_exclusive")) or 0
    for place, line in enumerate(lines_with(base, b"")):
        if (as_count(line.get("ordinal")) or place) >= end:
            return
        yield line


def inherited_lines(rollout: Path, meta: Record) -> Iterator[Record]:
    """The whole history before a rollout, through any number of files."""
    for base, follower in reversed(list(islice(_lineage(rollout, meta), _LONGEST_LINEAGE))):
        yield from lines_taken(base, follower)


def is_last_before(base: Path, rollout: Path, meta: Record) -> bool:
    """Whether the thread goes on from its very end, so that nothing is undone."""
    earlier = [path for path in files_of(rollout, as_str(meta.get("id"))) if _stem(path) < _stem(rollout)]
    is_whole = sum(1 for _ in lines_taken(base, meta)) == sum(1 for _ in lines_with(base, b""))
    return is_whole and earlier[-1:] == [base]


def given_name(rollout: Path, thread_id: str) -> str:
    if not (home := _home_of(rollout)):
        return ""
    entries = lines_with(home / "session_index.jsonl", thread_id.encode(errors="replace"))
    return ["", *(as_str(entry.get("thread_name")) for entry in entries if entry.get("id") == thread_id)][-1]


def _lineage(rollout: Path, meta: Record) -> Iterator[tuple[Path, Record]]:
    seen = set()
    while (base := base_of(rollout, meta)) and base not in seen:
        seen.add(base)
        yield base, meta
        rollout, meta = base, meta_of(base)


def _home_of(rollout: Path) -> Path | None:
    folders = rollout.absolute().parents
    if folders[0].name == "archived_sessions":
        return folders[1]
    return folders[4] if len(folders) > 4 and folders[3].name == "sessions" else None


def _stem(rollout: Path) -> str:
    return rollout.name.partition(".jsonl")[0]


def _ids_in(rollout: Path) -> tuple[str, str]:
    try:
        return _ids_at(rollout, rollout.stat().st_mtime_ns)
    except OSError:
        return "", ""


@lru_cache(maxsize=20_000)
def _ids_at(rollout: Path, modified: int) -> tuple[str, str]:
    meta = meta_of(rollout)
    return as_str(meta.get("id")), parent_of(meta)
