"""The debugger as functions."""

import contextlib
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from runreel.analysis.calls import ERROR, MODEL, WAITING
from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.resuming.history import RecordingInMemory
from runreel.analysis.resuming.request import CONTINUE, Resumer, Resumption
from runreel.analysis.step_filter import StepFilter
from runreel.messages.forms import form_named
from runreel.runs.reading import Line, name_of, read_run, read_standing, server_session
from runreel.schema.values import Record, present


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
        if self.failed and line.call and line.call.heading:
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
    resumption = rebuild_request(run, upto_seq, format, continue_message, retry)
    for warning in resumption.warnings:
        _warn(warning)
    if resumption.system:
        _warn(f"{form_named(format).label} takes the system prompt beside the messages, so it is not in this list.")
    return resumption.messages


def rebuild_request(
    run: Any,
    upto_seq: int | None = None,
    format: str = "openai",
    continue_message: str | bool = False,
    retry: bool = False,
    *,
    url: str | None = None,
) -> Resumption:
    """The same `messages`, with their `system`, `model`, `tools` and `parameters`, and `warnings` as a list."""
    closing = CONTINUE if continue_message is True else continue_message or None
    form_named(format)
    if found := server_session(name_of(run), url):
        return _from_server(*found, present(upto=upto_seq, format=format, retry=retry, **{"continue": closing}))
    damage: list[str] = []
    resumption = resume_lines(read_standing(run, damage.append), upto_seq, format, closing, retry)
    resumption.warnings[:0] = damage
    return resumption


def _from_server(url: str, session: str, query: Record) -> Resumption:
    """It has the files that the messages refer to, and need not send every call's input."""
    from runreel.recording.client import Client, session_path

    with contextlib.closing(Client(url, attempts=2)) as client:
        reply = client.request("GET", session_path(session, "messages"), params=query)
    return Resumption(**{field.name: reply.get(field.name) for field in fields(Resumption)})


def resume_lines(
    lines: Iterable[Line], upto: int | None, format: str, closing: str | None, retry: bool = False
) -> Resumption:
    recording = RecordingInMemory((PlacedEvent(line.event, line.place) for line in lines), upto)
    return Resumer(recording, format, closing, retry).all_at_once()


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
