"""The git branch of a session whose agent does not record it, from the repository's own log of checkouts."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from runreel.collecting.surveying import folder_of, session_of, states_time
from runreel.formats.reader import Item, SessionInfo
from runreel.schema.values import as_dict, as_number

_ENTRY = re.compile(r"> ([0-9]+) [+-][0-9]{4}(?:\t(?:checkout: moving from (\S+) to )?.*)?$", re.MULTILINE)
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def with_branches(items: Iterable[Item], folders: dict[str, str]) -> Iterator[Item]:
    """`folders` holds those of the sessions that wait for a time, and "" for the sessions that are settled."""
    for item in items:
        name = session_of(item)
        if isinstance(item, SessionInfo):
            if as_dict(item.fields.get("metadata")).get("branch"):
                folders[name] = ""
            elif folder := folder_of(item):
                folders.setdefault(name, folder)
        elif isinstance(item, dict) and folders.get(name) and states_time(item):
            folder, folders[name] = folders[name], ""
            if branch := branch_at(Path(folder), (as_number(item.get("timestamp")) or 0) / 1000):
                yield SessionInfo(name, {"metadata": {"branch": branch}})
        yield item


def branch_at(folder: Path, time: float) -> str | None:
    """None if the repository is gone, was on no branch, or does not remember that far back."""
    with suppress(OSError, ValueError, StopIteration):
        git = next(each / ".git" for each in (folder, *folder.parents) if (each / ".git").exists())
        if git.is_file():
            git = git.parent / git.read_text().removeprefix("gitdir:").strip()
        entries = _ENTRY.findall((git / "logs" / "HEAD").read_text("utf-8", "replace"))
        if folder.is_absolute() and entries and int(entries[0][0]) <= time:
            now = (git / "HEAD").read_text("utf-8").strip().removeprefix("ref: refs/heads/")
            branch = next((left for at, left in entries if left and int(at) > time), now)
            return None if _COMMIT.fullmatch(branch) else branch
    return None
