"""The debugger as functions."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from runreel.analysis.calls import ERROR, MODEL, WAITING
from runreel.analysis.resume import CONTINUE, Resumption, resume
from runreel.analysis.step_filter import StepFilter
from runreel.runs.reading import Line, read_run
from runreel.schema.values import Record


@dataclass(frozen=True)
class LineFilter:
    etype: str | None = None
    tool: str | None = None
    min_ms: float | None = None
    failed: bool | None = None
    waiting: bool | None = None

    def matches(self, line: Line) -> bool:
        if self.etype is not None and self.etype not in (line.event["type"], line.event.get("sourceType")):
            return False
        if (self.failed and line.place.phase != ERROR) or (self.waiting and line.place.phase != WAITING):
            return False
        if self.tool is None and self.min_ms is None:
            return True
        # A duration belongs to the line that reports it.
        if line.call is None or (self.min_ms is not None and not line.ends_call):
            return False
        return StepFilter(tool=self.tool, min_ms=self.min_ms).matches(line.call) and not (
            self.tool and line.call.kind == MODEL
        )


def filter_events(
    run: Any,
    etype: str | None = None,
    tool: str | None = None,
    min_ms: float | None = None,
    failed: bool | None = None,
    waiting: bool | None = None,
) -> list[Record]:
    """The records of a run that meet every condition. `failed` takes failed calls and a failed run's last line."""
    wanted = LineFilter(etype, tool, min_ms, failed, waiting)
    return [line.record for line in read_run(run, warn=_warn) if wanted.matches(line)]


def rebuild_messages(
    run: Any,
    upto_seq: int | None = None,
    format: str = "openai",
    continue_message: str | bool = False,
    retry: bool = False,
) -> list[Record]:
    """The conversation up to and including a seq, ready to send. What it lacks is reported through `warnings`."""
    closing = CONTINUE if continue_message is True else continue_message or None
    resumption = resume_lines(read_run(run, warn=_warn), upto_seq, format, closing, retry)
    for warning in resumption.warnings:
        _warn(warning)
    if resumption.system:
        _warn("Anthropic takes the system prompt beside the messages, so it is not in this list.")
    return resumption.messages


def resume_lines(
    lines: Iterable[Line], upto: int | None, format: str, closing: str | None, retry: bool = False
) -> Resumption:
    return resume(((line.event, line.place) for line in _up_to(list(lines), upto)), format, closing, retry)


def _up_to(lines: list[Line], upto: int | None) -> Iterator[Line]:
    """On a server, seq is the order of arrival, so the cut is at that event's place in the replay."""
    reached = [(line.event["seq"], at) for at, line in enumerate(lines) if upto is None or line.event["seq"] <= upto]
    if upto is None or len(reached) == len(lines):
        return iter(lines)
    return iter(lines[: max(reached)[1] + 1] if reached else ())


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
