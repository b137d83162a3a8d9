"""Text as git counts it: only a newline ends a line, and the last line may lack one."""

from runreel.analysis.diffs import MOST_LINES, Change, changes, common_length


def lines_of(text: str) -> list[str]:
    """Each with its newline."""
    *ended, last = text.split("\n")
    return [f"{line}\n" for line in ended] + [last] * bool(last)


def count_lines(text: str) -> int:
    return text.count("\n") + (text[-1:] not in ("", "\n"))


def ended(text: str) -> str:
    return text if text[-1:] in ("", "\n") else f"{text}\n"


def line_changes(old: list[str], new: list[str]) -> list[Change]:
    most = min(len(old), len(new))
    head = next((at for at in range(most) if old[at] != new[at]), most)
    tail = next((at for at in range(most - head) if old[-1 - at] != new[-1 - at]), most - head)
    if most - head - tail > MOST_LINES:
        return [Change(range(head, len(old) - tail), range(head, len(new) - tail))]
    found = changes(old[head : len(old) - tail], new[head : len(new) - tail])
    return [Change(*(range(side.start + head, side.stop + head) for side in change)) for change in found]


def added_and_removed(before: str, after: str) -> tuple[int, int]:
    """The sums of `line_changes`, found faster."""
    if before == after:
        return 0, 0
    old, new = before.split("\n"), after.split("\n")
    if old[-1] or new[-1] or len(old) > MOST_LINES:
        found = line_changes(lines_of(before), lines_of(after))
        return sum(len(change.new) for change in found), sum(len(change.old) for change in found)
    kept = common_length(old, new)
    return len(new) - kept, len(old) - kept
