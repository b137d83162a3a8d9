"""A session's status, title, times and counts, kept up as its log grows."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

from events_app.db import calls
from runreel.analysis.calls import ERROR, Call, tokens_of
from runreel.analysis.outcomes import run_status_of
from runreel.analysis.pairing import Placement
from runreel.analysis.text import chat_text
from runreel.analysis.warnings import with_warning_from
from runreel.otlp import provenance
from runreel.otlp.nodes import is_no_work
from runreel.schema.event_types import RowKind
from runreel.schema.events import MAX_NAME_LENGTH, EventData
from runreel.schema.scores import is_beside_the_run
from runreel.schema.values import as_count, as_dict, as_str, one_line
from sessions_app.models import Session, Status

# The fields of a session that these functions set, besides a title that was not given.
FIELDS = (
    *("status", "status_time", "title_time", "first_time", "last_time", "times_estimated", "last_seq", "canvas_seq"),
    *("client_seq_count", "client_seq_max", "gap_seq", "tool_calls", "failed_tool_calls", "model_calls"),
    *("input_tokens", "output_tokens", "cost", "partial_costs", "holds_no_work", "has_branches", "warnings"),
    *("calls_by_model", "traced_agent"),
)
TITLE_LENGTH = 120
# The session's row is written for each batch, so it must stay small.
MOST_MODELS = 100


def count_calls(session: Session, counted: Iterable[Call], sign: int = 1) -> None:
    steps, model_calls = calls.by_table(counted).values()
    steps = [step for step in steps if not step.heading]
    session.tool_calls += sign * len(steps)
    session.failed_tool_calls += sign * sum(step.status == ERROR for step in steps)
    session.model_calls += sign * len(model_calls)
    _count_models(session, model_calls, sign)
    session.partial_costs += sign * sum(call.cost_partial for call in model_calls)
    figures = [(*tokens_of(call), call.cost) for call in model_calls]
    for at, figure in enumerate(("input_tokens", "output_tokens", "cost")):
        if amounts := [amount for each in figures if (amount := each[at]) is not None]:
            total = min((getattr(session, figure) or 0) + sign * sum(amounts), 2**62)
            # With all that was known taken away, the figure is unknown again. Costs leave a rounding error.
            setattr(session, figure, None if sign < 0 and total < 1e-12 else total)


def _count_models(session: Session, model_calls: Iterable[Call], sign: int) -> None:
    counts = Counter(session.calls_by_model)
    for call in model_calls:
        if call.name and (call.name in counts or len(counts) < MOST_MODELS):
            counts[call.name] += sign
    session.calls_by_model = dict(+counts)


def note_events(session: Session, placed: Sequence[tuple[EventData, Placement]], revisions: Container[int]) -> None:
    """Bring the session's times, status and title up to date. `revisions` are the seqs that revise an earlier event."""
    if times := [event["timestamp"] for event, placement in placed if _is_activity(event, placement)]:
        _note_activity(session, times)
    if session.holds_no_work or not session.last_seq:
        session.holds_no_work = all(is_no_work(event) for event, _ in placed)
    session.last_seq = placed[-1][0]["seq"]
    for event, placement in placed:
        session.warnings = with_warning_from(event, session.warnings)
        if event.get("timeEstimated") is True and placement.kind != RowKind.WARNING:
            session.times_estimated = True
        if "span" in event:
            _note_span(session, event, placement)
        if "clientSeq" in event:
            gaps = session.gaps.after(event, event["seq"] in revisions)
            session.client_seq_count, session.client_seq_max, session.gap_seq = gaps
        if placement.kind == RowKind.USER and not placement.folded:
            _note_prompt(session, event, event["seq"] in revisions)
        elif placement.kind in (RowKind.CANVAS, RowKind.ARTIFACT):
            session.canvas_seq = event["seq"]
        elif placement.kind == RowKind.BRANCH:
            session.has_branches = True
        # A subagent that stops does not stop its session.
        elif placement.kind == RowKind.STATUS and not placement.lane:
            _note_status(session, event)


def _is_activity(event: EventData, placement: Placement) -> bool:
    """A warning is about the recording, and no part of the run."""
    return placement.kind != RowKind.WARNING and not (placement.kind == RowKind.NOTE and is_beside_the_run(event))


def _note_activity(session: Session, times: list[int]) -> None:
    session.first_time = min(times if session.first_time is None else [session.first_time, *times])
    session.last_time = max(session.last_time or 0, *times)
    if session.status == Status.STALE or (session.status == Status.STOPPED and session.status_time is None):
        session.status = Status.RUNNING


def _note_span(session: Session, event: EventData, placement: Placement) -> None:
    if not placement.lane:
        _note_agent(session, event)
    if holders := provenance.holders_in(event):
        span = as_dict(event.get("span"))
        start = (as_count(span.get("end")) or event["timestamp"]) - (as_count(event.get("durationMs")) or 0)
        # A root speaks for the run. A span within it may be another service's.
        for column, value in provenance.values_in(holders).items():
            session.offer(column, value, (int("parentId" in span), start))
        session.offer_tags(provenance.tags_in(holders))


def _note_agent(session: Session, event: EventData) -> None:
    """An outer agent's span ends, and so arrives, after those within it. Without any, the service stands in."""
    name = as_str(as_dict(event.get("span")).get("agent")) or session.traced_agent
    service = as_str(as_dict(event.get("resource")).get("service.name"))
    session.traced_agent = (name or ("" if service.startswith("unknown_service") else service))[:MAX_NAME_LENGTH]


def _note_prompt(session: Session, event: EventData, is_revision: bool) -> None:
    time = event["timestamp"]
    is_first = not session.title or time < (session.title_time or 0) or (is_revision and time == session.title_time)
    if is_first and not session.title_is_given and (title := one_line(chat_text(event), TITLE_LENGTH)):
        session.title, session.title_time = title, time


def _note_status(session: Session, event: EventData) -> None:
    if (status := run_status_of(event)) and event["timestamp"] >= (session.status_time or 0):
        session.status, session.status_time = status, event["timestamp"]
