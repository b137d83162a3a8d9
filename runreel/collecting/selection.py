"""`--since` and `--exclude`: which logs and sessions may leave the machine."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path

from runreel.collecting.sources import Version
from runreel.collecting.surveying import Glance, folder_of, session_of
from runreel.errors import InvalidInput
from runreel.formats.reader import Item
from runreel.schema import timestamps

_ID_IN_NAME = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=\.)")


class Selection:
    def __init__(self, since: str | None = None, excludes: Iterable[str] = ()) -> None:
        self.since = None if since is None else _time_of(since)
        self.patterns = sorted({_pattern(each) for each in excludes})
        self.is_all = since is None and not self.patterns
        # The same for the same options, even when `since` is an age.
        self.key = json.dumps([since, self.patterns])
        self.unused_patterns = set(self.patterns)
        # No log may add to these, so a subagent's stays behind with its parent's.
        self.excluded: set[str] = set()

    def excludes_log(self, path: Path, agent: str) -> bool:
        if is_excluded := self._matches([path.as_posix()]) | self._matches_agent(agent):
            self.excluded.update(_ID_IN_NAME.findall(path.name))
        return is_excluded

    def is_too_old(self, version: Version) -> bool:
        return self.since is not None and version.modified * 1000 < self.since

    def note(self, path: Path, glances: dict[str, Glance], agent: str) -> None:
        """`agent` is whose folder the log was found in. Without one, its format stands for the agent."""
        for name, glance in glances.items():
            is_named = self._matches([name, glance.folder]) | self._matches_agent(agent or glance.agent)
            if is_named or (not glance.folder and self._matches_flattened(path)):
                self.excluded.add(name)

    def left_out(self, glances: dict[str, Glance], at_any_age: bool = False) -> set[str]:
        """A session with any event since the time goes whole."""
        since = 0 if at_any_age else self.since or 0
        return {name for name, each in glances.items() if name in self.excluded or (each.time or since) < since}

    def sift(self, items: Iterable[Item], left_out: set[str]) -> Iterator[Item]:
        for item in items:
            name = session_of(item)
            # A log that is being followed may begin another session.
            if (folder := folder_of(item)) and self._matches([name, folder]):
                self.excluded.add(name)
            if name not in left_out and name not in self.excluded:
                yield item

    def _matches(self, names: list[str]) -> bool:
        """A pattern stands for any whole parts of a path, and for everything under them."""
        paths = ["/" + name.replace("\\", "/").strip("/") + "/" for name in names if name]
        return self._use(each for each in self.patterns if any(fnmatch(path, _anywhere(each)) for path in paths))

    def _matches_agent(self, agent: str) -> bool:
        """However it is spelt: `Codex`, `claude-code`, `GitHub Copilot CLI`."""
        name = _agent_name(agent)
        names = {name, name.partition(" ")[0], name.replace(" ", "")} - {""}
        patterns = (each for each in self.patterns if "/" not in each)
        return self._use(each for each in patterns if any(fnmatch(name, _agent_name(each)) for name in names))

    def _matches_flattened(self, log: Path) -> bool:
        """For an agent that states its folder only by keeping logs under a name such as `home-me-shop`."""
        parts = [_flattened(part) for part in log.parent.parts]
        patterns = {each: f"*{_flattened(each)}*" for each in self.patterns if re.search(r"[^\W_]", each)}
        return self._use(each for each, flat in patterns.items() if any(fnmatch(part, flat) for part in parts))

    def _use(self, matching: Iterable[str]) -> bool:
        self.unused_patterns -= (used := set(matching))
        return bool(used)


def _pattern(given: str) -> str:
    if not given.strip():
        raise InvalidInput("`--exclude` needs a folder, a name or a pattern.")
    pattern = os.path.expanduser(given)  # noqa: PTH111 (must not raise)
    if Path(pattern).is_absolute() or re.match(r"\.\.?([/\\]|$)", pattern):
        # Logs are named by their real paths, and agents state theirs.
        pattern = os.path.realpath(pattern)
    return pattern.replace("\\", "/").rstrip("/") or "*"


def _anywhere(pattern: str) -> str:
    # Brackets are in folders' names more often than they are meant as a set.
    plain = pattern.replace("[", "[[]").removesuffix("/**").removesuffix("/*").removeprefix("**/")
    return f"{plain}/*" if plain.startswith("/") else f"*/{plain}/*"


def _agent_name(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.lower()).strip().removeprefix("github ").removesuffix(" cli")


def _flattened(name: str) -> str:
    return "-" + re.sub(r"[^\w*?]+|_", "-", name).strip("-") + "-"


def _time_of(since: str) -> int:
    if (time := timestamps.time_ago(since)) is not None:
        return time
    try:
        # With no zone it is the user's own time.
        return int(datetime.fromisoformat(since.strip().replace("/", "-")).timestamp() * 1000)
    except (ValueError, OverflowError, OSError):
        raise InvalidInput(
            f"`--since` takes an age such as 30m, 12h, 7d or 2w, or a date such as 2026-03-01, and not {since!r}."
        ) from None
