"""Keeps up what is derived from the log: each event's place, the calls, and the session's totals."""

import copy
from collections.abc import Container, Iterable, Sequence
from operator import attrgetter

from events_app.db import bulk, calls
from events_app.models import ModelCall, Step
from runreel.analysis.pairing import ERROR, MODEL, RUNNING, Call, Pairing, Placement, call_key
from runreel.messages import pricing
from runreel.schema.events import AGENT_STATUSES, Event, chat_text
from runreel.schema.values import as_count, one_line
from sessions_app.models import Session, Status

TITLE_LENGTH = 120


def derive(
    session: Session, events: Sequence[Event], keys: Sequence[int], rows_by_key: dict[int, int]
) -> list[Placement]:
    """Take in new events and their ids' keys, in order of arrival. `rows_by_key` has the row of each id they revise."""
    known = _calls_in_reach(session, events, rows_by_key) if session.last_seq else []
    before = {call.row: copy.copy(call) for call in known}
    pairing = Pairing(known)
    placements, revisions = [], set()
    for key, event in zip(keys, events, strict=True):
        if key in rows_by_key:
            revisions.add(event["seq"])
        placements.append(pairing.place(event, rows_by_key.get(key)))
        rows_by_key[key] = placements[-1].row
    note_events(session, list(zip(events, placements, strict=True)), revisions)

    changed = [call for call in pairing.calls.values() if call != before.get(call.row)]
    for call in changed:
        if call.kind == MODEL:
            call.cost = pricing.cost_of(call)
    count_calls(session, (before[call.row] for call in changed if call.row in before), sign=-1)
    count_calls(session, changed)
    calls.save(session, (call for call in changed if call.row not in before), are_new=True)
    calls.save(session, (call for call in changed if call.row in before), are_new=False)
    return placements


def _calls_in_reach(session: Session, events: Sequence[Event], rows_by_key: dict[int, int]) -> list[Call]:
    """The stored calls that these events could join."""
    found = []
    parents = {call_key(event, "parentActionId") for event in events if "parentActionId" in event}
    tables: list[tuple[calls.Table, tuple[str, ...]]] = [
        (Step, ("toolUsed", "terminalUpdate")),
        (ModelCall, ("llmCall",)),
    ]
    for table, types in tables:
        joining = [event for event in events if event["type"] in types]
        keys = set(map(call_key, joining))
        wanted = (keys | parents if table is Step else keys) - {0}
        conditions = [bulk.among("key", wanted)] if wanted else []
        if joining and rows_by_key:
            conditions.append(bulk.among("row", set(rows_by_key.values())))
        if 0 in keys:
            conditions.append(f"status = '{RUNNING}'")
            earliest = min(event["timestamp"] for event in joining)
            if earliest < (session.last_time or 0):
                conditions.append(f"key = 0 AND NOT has_start AND started > {earliest:d}")
        found += calls.load(table, session, *conditions) if conditions else []
    return found


def count_calls(session: Session, counted: Iterable[Call], sign: int = 1) -> None:
    steps, model_calls = calls.by_table(counted).values()
    session.tool_calls += sign * len(steps)
    session.failed_tool_calls += sign * sum(step.status == ERROR for step in steps)
    session.model_calls += sign * len(model_calls)
    for figure in ("input_tokens", "output_tokens", "cost"):
        if amounts := [amount for amount in map(attrgetter(figure), model_calls) if amount is not None]:
            setattr(session, figure, min((getattr(session, figure) or 0) + sign * sum(amounts), 2**62))


def note_events(session: Session, placed: Sequence[tuple[Event, Placement]], revisions: Container[int]) -> None:
    """Bring the session's times, status and title up to date. `revisions` are the seqs that revise an earlier event."""
    times = [event["timestamp"] for event, _ in placed]
    session.first_time = min(times if session.first_time is None else [session.first_time, *times])
    session.last_time = max(session.last_time or 0, *times)
    session.last_seq = placed[-1][0]["seq"]
    if session.status == Status.STALE or (session.status == Status.STOPPED and session.status_time is None):
        session.status = Status.RUNNING
    for event, placement in placed:
        if event.get("timeEstimated") is True:
            session.times_estimated = True
        if "clientSeq" in event and event["seq"] not in revisions:
            _note_client_seq(session, event)
        if placement.kind == "user":
            _note_prompt(session, event, event["seq"] in revisions)
        elif placement.kind in ("canvas", "artifact"):
            session.canvas_seq = event["seq"]
        # A subagent that stops does not stop its session.
        elif placement.kind == "status" and not placement.lane:
            _note_status(session, event)


def _note_client_seq(session: Session, event: Event) -> None:
    if client_seq := as_count(event["clientSeq"]):
        if client_seq > session.client_seq_max + 1 and not session.missing_events:
            session.gap_seq = event["seq"]
        session.client_seq_count += 1
        session.client_seq_max = max(client_seq, session.client_seq_max)


def _note_prompt(session: Session, event: Event, is_revision: bool) -> None:
    time = event["timestamp"]
    is_first = not session.title or time < (session.title_time or 0) or (is_revision and time == session.title_time)
    if is_first and not session.title_is_given and (title := one_line(chat_text(event), TITLE_LENGTH)):
        session.title, session.title_time = title, time


def _note_status(session: Session, event: Event) -> None:
    if event.get("agentStatus") in AGENT_STATUSES and event["timestamp"] >= (session.status_time or 0):
        session.status, session.status_time = event["agentStatus"], event["timestamp"]
