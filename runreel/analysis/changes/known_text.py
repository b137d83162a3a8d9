"""As much of one file as a log shows: stretches of it, each as the run found it and as it stands."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from runreel.analysis.changes.fragments import Fragment, Fragments
from runreel.analysis.changes.lines import count_lines, ended, lines_of
from runreel.analysis.changes.operations import Hunk, Replacement

_INDENT = re.compile(r"^(?:  )+", re.MULTILINE)


@dataclass(slots=True)
class Stretch:
    """Whole lines, after `start` others of the original."""

    start: int
    before: str
    after: str


class KnownText:
    def __init__(self, is_empty: bool = False) -> None:
        # In order, and no two are neighbours.
        self.stretches = [Stretch(0, "", "")] if is_empty else []
        # Whether the last of them ends the file.
        self.has_end = is_empty
        # The changes whose place is unknown.
        self.fragments = Fragments()

    @property
    def is_whole(self) -> bool:
        return self.has_end and len(self.stretches) == 1 and self.stretches[0].start == 0

    @property
    def pieces(self) -> list[Stretch | Fragment]:
        return [*self.stretches, *self.fragments.all]

    @property
    def is_changed(self) -> bool:
        return bool(self.fragments.all) or any(each.before != each.after for each in self.stretches)

    def see(self, at: int, text: str, reaches_end: bool) -> bool:
        """Take in lines as they stand now. False, and nothing learnt, if they contradict what is known."""
        if self.fragments.all:
            return at == 0 and self._place_fragments(text, reaches_end)
        lines = lines_of(text)
        end, cursor, shift, last = at + len(lines), at, 0, 0
        new = []
        for first, stretch in self._numbered():
            own = lines_of(stretch.after)
            last = first + len(own)
            low, high = max(first, at), min(last, end)
            if low < high and ended("".join(own[low - first : high - first])) != ended(
                "".join(lines[low - at : high - at])
            ):
                return False
            if cursor < min(first, end):
                new.append((cursor - shift, lines[cursor - at : min(first, end) - at]))
            cursor, shift = max(cursor, last), shift + len(own) - count_lines(stretch.before)
        if (self.has_end and end > last) or (reaches_end and end < last):
            return False
        if cursor < end or (not lines and (at > last or not self.stretches)):
            new.append((cursor - shift, lines[cursor - at :]))
        self._add(Stretch(start, "".join(some), "".join(some)) for start, some in new)
        self.has_end |= reaches_end
        return True

    def set_whole(self, text: str) -> None:
        """What is unknown of the original is given up."""
        before = "".join(ended(each.before) for each in self.pieces)
        self.stretches = [Stretch(0, self.stretches[0].before if self.is_whole else before, text)]
        self.has_end, self.fragments = True, Fragments()

    def edit(self, replacements: Sequence[Replacement], hunks: Sequence[Hunk]) -> None:
        is_numbered = bool(hunks) and all(hunk.at is not None for hunk in hunks)
        if is_numbered:
            hunks = self.with_own_tabs(hunks, "\n".join(f"{old}\n{new}" for old, new, _ in replacements))
            is_numbered = self._see_hunks(hunks)
        # A tool that removes text may take its line's end too, which only its diff shows.
        if is_numbered and not (replacements and all(each.new for each in replacements)):
            for hunk in reversed(hunks):
                self._splice(hunk)
        elif replacements:
            for replacement in replacements:
                self._replace(replacement, is_numbered)
        else:
            self._apply_by_content(hunks)

    def with_own_tabs(self, hunks: Sequence[Hunk], written: str) -> Sequence[Hunk]:
        """Claude Code's diffs have two spaces for each tab that indents a line."""
        has_tabs = "\n\t" in f"\n{written}" or any("\n\t" in each.after for each in self.stretches)
        if not has_tabs or any("\n\t" in f"\n{hunk.old}\n{hunk.new}" for hunk in hunks):
            return hunks
        known = set("\n".join([written, *(each.after for each in self.stretches)]).split("\n"))

        def retabbed(text: str) -> str:
            lines = text.split("\n")
            return "\n".join(line if line in known else _INDENT.sub(_tabs, line) for line in lines)

        return [hunk._replace(old=retabbed(hunk.old), new=retabbed(hunk.new)) for hunk in hunks]

    def _see_hunks(self, hunks: Sequence[Hunk]) -> bool:
        for _ in range(2):
            if all(self.see(at or 0, old, is_end) or self.see(at or 0, old, False) for at, old, _, is_end, *_ in hunks):
                return True
            if self.is_changed:
                break
            # Something else changed the file after it was read.
            self.stretches, self.has_end = [], False
        return False

    def _numbered(self) -> Iterator[tuple[int, Stretch]]:
        """Each with the number of lines that come before it now."""
        shift = 0
        for stretch in self.stretches:
            yield stretch.start + shift, stretch
            shift += count_lines(stretch.after) - count_lines(stretch.before)

    def _add(self, new: Iterable[Stretch]) -> None:
        joined: list[Stretch] = []
        for each in sorted([*self.stretches, *new], key=attrgetter("start")):
            if joined and joined[-1].start + count_lines(joined[-1].before) == each.start:
                joined[-1].before += each.before
                joined[-1].after += each.after
            else:
                joined.append(each)
        self.stretches = joined

    def _place_fragments(self, text: str, reaches_end: bool) -> bool:
        """A later look at the file can show where they went."""
        if any(each.before != each.after for each in self.stretches) or not (before := self.fragments.undone_in(text)):
            return False
        self.stretches, self.has_end, self.fragments = [Stretch(0, before, text)], reaches_end, Fragments()
        return True

    def _splice(self, hunk: Hunk) -> None:
        for first, stretch in self._numbered():
            at, count = (hunk.at or 0) - first, count_lines(hunk.old)
            if at >= 0 and at + count <= count_lines(stretch.after):
                lines = lines_of(stretch.after)
                stretch.after = "".join([ended("".join(lines[:at])), hunk.new, *lines[at + count :]])
                return
        self.fragments.replace(hunk.old, hunk.new)

    def _replace(self, replacement: Replacement, is_all_in_sight: bool) -> None:
        old, new, is_everywhere = replacement
        holders = [each for each in self.stretches if old in each.after]
        if not holders and "\n" in old and any("\r\n" in each.after for each in self.stretches):
            old, new = (text.replace("\r\n", "\n").replace("\n", "\r\n") for text in (old, new))
            holders = [each for each in self.stretches if old in each.after]
        for each in holders if is_everywhere else holders[:1]:
            each.after = each.after.replace(old, new, -1 if is_everywhere else 1)
        if not holders:
            self.fragments.replace(replacement.old, replacement.new)
        self.fragments.are_all_known &= not is_everywhere or self.is_whole or is_all_in_sight

    def _apply_by_content(self, hunks: Sequence[Hunk]) -> None:
        """Each hunk goes at its first match after the one before."""
        cursors = [0] * len(self.stretches)
        for hunk in hunks:
            for number, stretch in enumerate(self.stretches):
                if place := _place_of(hunk, stretch.after, cursors[number], self.is_whole):
                    head = stretch.after[: place[0]]
                    head = (head if hunk.old else ended(head)) + hunk.new
                    stretch.after, cursors[number] = head + stretch.after[place[1] :], len(head)
                    break
            else:
                self.fragments.replace(hunk.old, hunk.new, hunk.is_whole_lines and not self.stretches)


def _tabs(indent: re.Match[str]) -> str:
    return "\t" * (len(indent[0]) // 2)


def _place_of(hunk: Hunk, text: str, cursor: int, is_whole: bool) -> tuple[int, int] | None:
    if not (hunk.old and text):
        return (len(text), len(text)) if is_whole and not hunk.old.strip() else None
    if hunk.anchor and (anchor := text.find(hunk.anchor, cursor)) >= 0:
        cursor = text.rfind("\n", 0, anchor) + 1
    padded, wanted = f"\n{ended(text)}", f"\n{ended(hunk.old)}"
    at = padded.rfind(wanted) if hunk.reaches_end else padded.find(wanted, cursor)
    return (at, at + len(wanted) - 1) if at >= 0 else None


def text_before(text: str, hunks: Sequence[Hunk]) -> str | None:
    """What a diff turned into this text; None if it does not fit."""
    lines, parts, done, shift = lines_of(text), [], 0, 0
    for hunk in hunks:
        at, count = (hunk.at or 0) + shift, count_lines(hunk.new)
        if hunk.at is None or at < done or ended("".join(lines[at : at + count])) != ended(hunk.new):
            return None
        parts += [*lines[done:at], hunk.old]
        done, shift = at + count, shift + count - count_lines(hunk.old)
    return "".join([*parts, *lines[done:]])
