"""Keeps up what is derived from the log: each event's place, the calls, and the session's totals."""

import copy
from collections.abc import Iterable, Sequence

from events_app import bulk, calls, pricing
from events_app.models import ModelCall, Step
from runreel.events import AGENT_STATUSES, Event, chat_text
from runreel.steps import ERROR, MODEL, RUNNING, Call, Pairing, Placement, call_key, event_key
from runreel.values import as_count, one_line
from sessions_app.models import Session, Status

TITLE_LENGTH = 120


def derive(session: Session, events: Sequence[Event], rows_by_key: dict[int, int]) -> list[Placement]:
    """Take in new events, in order of arrival. `rows_by_key` gives the row of each id that they revise."""
    known = _calls_in_reach(session, events, rows_by_key) if session.last_seq else []
    before = {call.row: copy.copy(call) for call in known}
    pairing = Pairing(known)
    placements = []
    for event in events:
        key = event_key(event["id"])
        placement = pairing.place(event, rows_by_key.get(key))
        note_event(session, event, placement, is_revision=key in rows_by_key)
        rows_by_key[key] = placement.row
        placements.append(placement)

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
    for call in counted:
        if call.kind != MODEL:
            session.tool_calls += sign
            session.failed_tool_calls += sign * (call.status == ERROR)
            continue
        session.model_calls += sign
        for figure in ("input_tokens", "output_tokens", "cost"):
            if (amount := getattr(call, figure)) is not None:
                setattr(session, figure, min((getattr(session, figure) or 0) + sign * amount, 2**62))


def note_event(session: Session, event: Event, placement: Placement, is_revision: bool) -> None:
    time = event["timestamp"]
    session.last_seq = event["seq"]
    session.first_time = time if session.first_time is None else min(time, session.first_time)
    session.last_time = max(time, session.last_time or 0)
    session.times_estimated |= event.get("timeEstimated") is True
    if not is_revision and (client_seq := as_count(event.get("clientSeq"))):
        if client_seq > session.client_seq_max + 1 and not session.missing_events:
            session.gap_seq = event["seq"]
        session.client_seq_count += 1
        session.client_seq_max = max(client_seq, session.client_seq_max)

    if placement.kind in ("canvas", "artifact"):
        session.canvas_seq = event["seq"]
    elif placement.kind == "user" and not session.title_is_given:
        is_first = not session.title or time < (session.title_time or 0) or (is_revision and time == session.title_time)
        if is_first and (title := one_line(chat_text(event), TITLE_LENGTH)):
            session.title, session.title_time = title, time

    # A subagent that stops does not stop its session.
    sets_status = placement.kind == "status" and not placement.lane and event.get("agentStatus") in AGENT_STATUSES
    if sets_status and time >= (session.status_time or 0):
        session.status, session.status_time = event["agentStatus"], time
    elif session.status == Status.STALE or (session.status == Status.STOPPED and session.status_time is None):
        session.status = Status.RUNNING
