"""Where in its file an edit was made, as far as its own step tells."""

import re
from typing import NamedTuple

from runreel.analysis.changes import operations
from runreel.analysis.changes.editors import operations_of
from runreel.analysis.diffs import patch_between
from runreel.analysis.tool_details import ToolDetails

_NUMBERED = re.compile(r"^ *([0-9]{1,9})[→\t](.*)$", re.MULTILINE)
_HUNK_HEADER = re.compile(r"^@@ .*$", re.MULTILINE)


class Excerpt(NamedTuple):
    text: str
    # The number of its first line; 0 if that is not known.
    first: int = 0


class PlacedEdit(NamedTuple):
    before: Excerpt
    after: Excerpt

    @property
    def patch(self) -> str:
        patch = patch_between(self.before.text, self.after.text, max(0, self.before.first - 1))
        return patch if self.before.first else _HUNK_HEADER.sub("@@", patch)


def placed_edits(call: ToolDetails) -> list[PlacedEdit]:
    if not (edits := call.edits):
        return []
    done = operations_of(call)
    if any(isinstance(each, operations.Write) for each in done):
        return [PlacedEdit(Excerpt(edit.before, 1), Excerpt(edit.after, 1)) for edit in edits]
    hunks = [hunk for each in done if isinstance(each, operations.Edit) for hunk in each.hunks]
    if hunks and all(hunk.at is not None for hunk in hunks):
        return _of_hunks(hunks)
    first = _line_in_snippet(edits[0].after, call.output) if len(edits) == 1 else 0
    return [PlacedEdit(Excerpt(edit.before, first), Excerpt(edit.after, first)) for edit in edits]


def is_whole_file(call: ToolDetails, shown: str) -> bool:
    """Whether a step's output is a file from its top, and not a part of one, a search or a report."""
    return any(isinstance(each, operations.Read) and each.text == shown for each in operations_of(call))


def _of_hunks(hunks: list[operations.Hunk]) -> list[PlacedEdit]:
    placed, grown = [], 0
    for hunk in hunks:
        first = (hunk.at or 0) + 1
        placed.append(PlacedEdit(Excerpt(hunk.old, first), Excerpt(hunk.new, first + grown)))
        grown += hunk.new.count("\n") - hunk.old.count("\n")
    return placed


def _line_in_snippet(written: str, result: str) -> int:
    """Some tools answer with the numbered lines around what they wrote."""
    lines = _NUMBERED.findall(result)
    snippet = "\n".join(text for _, text in lines)
    if not written.strip() or snippet.count(written) != 1:
        return 0
    return int(lines[snippet[: snippet.index(written)].count("\n")][0])
