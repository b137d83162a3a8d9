"""Picks out the steps that may have changed files, and reads no more of them than tells how."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import cast

from runreel.analysis.calls import SUCCESS, Call
from runreel.analysis.changes.cumulative import may_change_files
from runreel.analysis.changes.files import Cause
from runreel.analysis.outcomes import status_of
from runreel.schema.events import EventData, Position
from runreel.schema.statuses import OPEN
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Record

# Of an event: its seq, row, kind and phase.
Entry = tuple[int, int, str, str]
FILE_KINDS = (ToolKind.TEXT_EDITOR, ToolKind.TERMINAL, ToolKind.OTHER)
_EVENTS_OF_A_STEP = 8


def file_steps(
    steps: Sequence[Call], entries: Iterable[Entry], read: Callable[[Iterable[int]], Iterator[EventData]]
) -> Iterator[tuple[Cause, EventData]]:
    """`entries` are the tool events of `FILE_KINDS`, in replay order. Undone steps did run, and so are among them."""
    names = {(step.kind, step.name) for step in steps}
    wanted = {each for each in names if may_change_files(*each)}
    done: list[tuple[Position, int, Cause]] = [
        ((step.ended or 0, step.end_seq or 0), step.row, Cause(step.end_seq or 0, number, step.kind == "terminal"))
        for number, step in enumerate(steps, 1)
        if step.status == SUCCESS and (step.kind, step.name) in wanted
    ]
    causes: dict[int, Cause] = {}
    seqs: dict[int, list[int]] = {row: [] for _, row, _ in done}
    for seq, row, kind, phase in entries:
        if not phase and kind == "text_editor":
            # Copied from another session, whose files this run began with.
            causes[row] = Cause(seq, 0)
            seqs.setdefault(row, []).append(seq)
        # What a command printed is not needed, and can be long.
        elif (own := seqs.get(row)) is not None and (kind != "terminal" or phase in OPEN or not own):
            own.append(seq)
    causes |= {row: cause for _, row, cause in sorted(done)}
    for row, own in seqs.items():
        if len(own) > _EVENTS_OF_A_STEP:
            seqs[row] = own[:1] + own[1 - _EVENTS_OF_A_STEP :]
    events = read(seq for row in causes for seq in seqs[row])
    for row, cause in causes.items():
        merged: Record = {}
        for event in islice(events, len(seqs[row])):
            merged |= {name: value for name, value in event.items() if value is not None} if merged else event
        if merged and (cause.number or status_of(cast(EventData, merged)) == SUCCESS):
            yield cause, cast(EventData, merged)
