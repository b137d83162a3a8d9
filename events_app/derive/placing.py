"""Gives each new event its place, and keeps the calls and the totals up."""

import copy
from collections.abc import Sequence

from events_app.db import calls
from events_app.derive.totals import count_calls, note_events
from events_app.models import ModelCall, Step
from runreel.analysis.calls import MODEL, Call, cost_of
from runreel.analysis.pairing import Pairing, Placement
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData
from runreel.schema.hashes import call_id_hash, tool_call_id_hash
from sessions_app.models import Session


def derive(
    session: Session, events: Sequence[EventData], id_hashes: Sequence[int], rows_by_id: dict[int, int]
) -> list[Placement]:
    """Take in new events, in order of arrival. `rows_by_id` has the row of each id that they revise, by its hash."""
    known = _calls_in_reach(session, events, rows_by_id) if session.last_seq else []
    before = {call.row: copy.copy(call) for call in known}
    pairing = Pairing(known)
    placements, revisions = [], set()
    for id_hash, event in zip(id_hashes, events, strict=True):
        if id_hash in rows_by_id:
            revisions.add(event["seq"])
        placements.append(pairing.place(event, rows_by_id.get(id_hash)))
        rows_by_id[id_hash] = placements[-1].row
    note_events(session, list(zip(events, placements, strict=True)), revisions)

    changed = [call for call in pairing.calls.values() if call != before.get(call.row)]
    for call in changed:
        if call.kind == MODEL:
            call.cost = cost_of(call)
    count_calls(session, (before[call.row] for call in changed if call.row in before), sign=-1)
    count_calls(session, changed)
    calls.save(session, (call for call in changed if call.row not in before), are_new=True)
    calls.save(session, (call for call in changed if call.row in before), are_new=False)
    return placements


def _calls_in_reach(session: Session, events: Sequence[EventData], rows_by_id: dict[int, int]) -> list[Call]:
    """The stored calls that these events could join."""
    found = []
    parents = {tool_call_id_hash(event["parentActionId"]) for event in events if "parentActionId" in event}
    tables: list[tuple[calls.Table, tuple[str, ...]]] = [
        (Step, (EventType.TOOL_USED, EventType.TERMINAL_UPDATE)),
        (ModelCall, (EventType.LLM_CALL,)),
    ]
    for table, types in tables:
        joining = [event for event in events if event["type"] in types]
        named = set(map(call_id_hash, joining))
        # An event that names no call pairs with an open one or, if it is late, with a result that has no start.
        earliest = min(event["timestamp"] for event in joining) if 0 in named else None
        found += calls.load_joinable(
            table,
            session,
            id_hashes=(named | parents if table is Step else named) - {0},
            rows=set(rows_by_id.values()) if joining else (),
            running=earliest is not None,
            startless_after=earliest if earliest is not None and earliest < (session.last_time or 0) else None,
        )
    return found
