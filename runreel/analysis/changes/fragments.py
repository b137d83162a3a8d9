"""Changes to a file whose place in it is unknown. One that rewrites an earlier one is joined to it."""

from dataclasses import dataclass

# Only so many are searched for text that is not a whole line, so that the work grows in step with the run.
_LATEST = 12
# A shorter line, such as a brace, does not tell one place from another.
_TELLING = 4


@dataclass(slots=True, eq=False)
class Fragment:
    before: str
    after: str
    is_whole_lines: bool


class Fragments:
    def __init__(self) -> None:
        self.all: list[Fragment] = []
        # False once a change may have been made in more places than the log shows.
        self.are_all_known = True
        self._by_added_line: dict[str, Fragment] = {}

    def replace(self, old: str, new: str, is_whole_lines: bool = False) -> None:
        lines = old.split("\n")
        shared = [line for line in lines if line in self._by_added_line]
        for line in shared:
            if _join(fragment := self._by_added_line[line], old, new, line):
                break
        else:
            fragment = self._rewritten(old, new) or self._added(Fragment(old, new, True))
        fragment.is_whole_lines &= is_whole_lines
        for line in set(new.split("\n")).difference(lines):
            if len(line.strip()) >= _TELLING:
                self._by_added_line[line] = fragment

    def undone_in(self, text: str) -> str | None:
        """The text as it was before them, if each is in it just once."""
        for fragment in reversed(self.all):
            if not fragment.after or text.count(fragment.after) != 1:
                return None
            text = text.replace(fragment.after, fragment.before)
        return text

    def _rewritten(self, old: str, new: str) -> Fragment | None:
        for fragment in self.all[: -_LATEST - 1 : -1] if old else ():
            if old in fragment.after or (len(fragment.after) >= _TELLING and fragment.after in old):
                _join(fragment, old, new, min(old, fragment.after, key=len))
                return fragment
        return None

    def _added(self, fragment: Fragment) -> Fragment:
        self.all.append(fragment)
        return fragment


def _join(fragment: Fragment, old: str, new: str, shared: str) -> bool:
    """Make the change in the fragment, which grows by what `old` has beyond it, if the two agree around `shared`."""
    after = fragment.after
    if old in after:
        fragment.after = after.replace(old, new, 1)
        return True
    if shared not in after:
        return False
    offset = after.find(shared) - old.find(shared)
    head, tail = old[: max(0, -offset)], old[len(after) - offset :]
    grown, start = head + after + tail, max(0, offset)
    if not grown.startswith(old, start):
        return False
    fragment.before = head + fragment.before + tail
    fragment.after = grown[:start] + new + grown[start + len(old) :]
    return True
