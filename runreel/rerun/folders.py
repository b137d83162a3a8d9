"""Moves recorded paths to the present folder, so that a rerun's tools never touch the old one."""

import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from runreel.schema.values import Json, unpacked

# A path does not begin inside another, but may follow an escaped line end, a URL's scheme or a flag such as -I.
_BEFORE = r"(?:(?<![\w.~/-])|(?<=\\[nrt])|(?<=file://)|(?<=\s-[A-Za-z]))"
_AFTER = r"(?![\w-]|\.\w)"
_SIGNED = ("thinking", "redacted_thinking", "reasoning")


class Folders:
    def __init__(self, moves: Mapping[str, str]) -> None:
        """`moves` has the present folder for each recorded one."""
        # The root holds everything, so it cannot be said to have moved.
        trimmed = {old.rstrip("/\\"): new.rstrip("/\\") for old, new in moves.items() if Path(old).name}
        self.moves = {old: new for old, new in trimmed.items() if old != new}
        spellings = dict(self.moves)
        for old, new in self.moves.items():
            if old.startswith(home := f"{Path.home()}/"):
                spellings[f"~/{old.removeprefix(home)}"] = new
            # As it stands inside JSON or a script's string.
            spellings.setdefault(json.dumps(old)[1:-1], json.dumps(new)[1:-1])
        self._spellings = spellings
        self._old = _any_of(list(spellings))
        # A new folder can lie inside the old one, and is then no old path.
        self._same = {new: new for new in spellings.values()}
        self._either = _any_of([*spellings, *self._same])

    @property
    def warnings(self) -> list[str]:
        return [
            f"The folder {new} needs quoting in a shell and {old} did not, so a recorded command may fail."
            for old, new in self.moves.items()
            if new and shlex.quote(new) != new and shlex.quote(old) == old
        ]

    def moved(self, text: str) -> str:
        """Recorded text, as it would be here."""
        return self._old.sub(lambda found: self._spellings[found[0]], text) if self.moves else text

    def settled(self, text: str) -> str:
        """Text that is from here, but may still name the old folder, as a traceback from its virtualenv does."""
        if not self.moves:
            return text
        return self._either.sub(lambda found: self._same.get(found[0]) or self._spellings.get(found[0], ""), text)

    def moved_reply(self, value: Json) -> Json:
        """Thinking stays as it is, since a signature holds only for the very words that were signed."""
        if not self.moves:
            return value
        if isinstance(value, list):
            return list(map(self.moved_reply, value))
        if isinstance(value, dict):
            if value.get("type") in _SIGNED or value.get("thought") is True:
                return value
            return {self.moved(name): self._moved_member(name, member) for name, member in value.items()}
        return self.moved(value) if isinstance(value, str) else value

    def _moved_member(self, name: str, value: Json) -> Json:
        if name == "arguments" and (inner := unpacked(value)) is not value:
            moved = self.moved_reply(inner)
            return value if moved == inner else json.dumps(moved, ensure_ascii=False)
        return self.moved_reply(value)


def _any_of(paths: list[str]) -> re.Pattern[str]:
    longest_first = sorted(filter(None, paths), key=len, reverse=True)
    return re.compile(f"{_BEFORE}(?:{'|'.join(map(re.escape, longest_first))}){_AFTER}")
