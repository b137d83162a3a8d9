"""Each prompt of a thread is one run of `codex exec`, whose output does not say which run it is."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from runreel.formats.peeking import first_record, lines_with
from runreel.formats.reader import content_id
from runreel.schema.values import Json, as_count, as_dict, as_str, first_of

# `thread.started` and `turn.started`, which every run of a thread has alike.
_OPENING_LINES = 2


class Run(NamedTuple):
    # The thread's running total when the run ended; None if it has not, or failed.
    tokens: int | None
    modified: int
    marks: list[str]


def next_mark(mark: str, line: Json) -> str:
    """Names a line by all of its run so far, so that the name stays as the output grows."""
    return content_id("" if first_of(line, "type") == "thread.started" else mark, line)


def runs_before(path: Path, thread_id: str) -> list[Run]:
    """Those of the thread whose output is in the same folder, in order."""
    beside = _outputs_in(path.parent, path.suffix, path.parent.stat().st_mtime_ns).get(thread_id, [])
    if not (others := [_run_in(each) for each in beside if each.name != path.name]):
        return []
    own = _run_in(path)
    if own.tokens is None and len(own.marks) > _OPENING_LINES:
        # It may be a part of another file.
        own = next((run for run in others if own.marks[-1] in run.marks), own)
    earlier = {run.tokens: run for run in others if run.tokens and run.tokens < (own.tokens or 2**63)}
    return [earlier[tokens] for tokens in sorted(earlier)]


@lru_cache(maxsize=16)
def _outputs_in(folder: Path, suffix: str, modified: int) -> dict[str, list[Path]]:
    by_thread = defaultdict(list)
    for path in (path for path in folder.glob("*") if path.suffix == suffix and path.is_file()):
        if (first := as_dict(first_record(path))).get("type") == "thread.started":
            by_thread[as_str(first.get("thread_id"))].append(path)
    return by_thread


def _run_in(path: Path) -> Run:
    tokens, marks = None, [""]
    for line in lines_with(path, b""):
        marks.append(next_mark(marks[-1], line))
        tokens = as_count(first_of(line.get("usage"), "input_tokens")) or tokens
    return Run(tokens, path.stat().st_mtime_ns // 10**6 if marks[1:] else 0, marks[1:])
