"""Gives each new event its place, and keeps the calls and the totals up."""

import copy
from collections.abc import Sequence

from events_app.db import calls
from events_app.derive.costs import set_costs
from events_app.derive.totals import count_calls, note_events
from events_app.models import ModelCall, Step
from runreel.analysis.calls import Call, name_in
from runreel.analysis.outcomes import is_start
from runreel.analysis.pairing import Pairing, Placement, kind_in, ways_to_match
from runreel.schema.event_types import CALL_TYPES, EventType
from runreel.schema.events import EventData
from runreel.schema.hashes import call_id_hash, tool_call_id_hash
from runreel.schema.tool_kinds import ToolKind
from sessions_app.models import Session

_TYPES_BY_TABLE: dict[calls.Table, tuple[str, ...]] = {
    Step: (EventType.TOOL_USED, EventType.TERMINAL_UPDATE),
    ModelCall: (EventType.LLM_CALL,),
}
_MOST_STARTLESS = 5000


def derive(
    session: Session, events: Sequence[EventData], id_hashes: Sequence[int], rows_by_id: dict[int, int]
) -> list[Placement]:
    """Take in new events, in order of arrival. `rows_by_id` has the row of each id that they revise, by its hash."""
    known, uses = _calls_in_reach(session, events, rows_by_id) if session.last_seq else ([], {})
    before = {call.row: copy.copy(call) for call in known}
    pairing = Pairing(known, uses)
    placements, revisions = [], set()
    for id_hash, event in zip(id_hashes, events, strict=True):
        if id_hash in rows_by_id:
            revisions.add(event["seq"])
        placements.append(pairing.place(event, rows_by_id.get(id_hash)))
        rows_by_id[id_hash] = placements[-1].row
    note_events(session, list(zip(events, placements, strict=True)), revisions)

    changed = [call for call in pairing.calls.values() if call != before.get(call.row)]
    set_costs(changed)
    count_calls(session, (before[call.row] for call in changed if call.row in before), sign=-1)
    count_calls(session, changed)
    calls.save(session, (call for call in changed if call.row not in before), are_new=True)
    calls.save(session, (call for call in changed if call.row in before), are_new=False)
    return placements


def _calls_in_reach(
    session: Session, events: Sequence[EventData], rows_by_id: dict[int, int]
) -> tuple[list[Call], dict[int, int]]:
    """The stored calls that these events could join, and how many there are of each id that is used very often."""
    found: list[Call] = []
    uses: dict[int, int] = {}
    parents = {tool_call_id_hash(event["parentActionId"]) for event in events if "parentActionId" in event}
    for table, types in _TYPES_BY_TABLE.items():
        joining = [(call_id_hash(event), event) for event in events if event["type"] in types]
        if named := ({id_hash for id_hash, _ in joining} | (parents if table is Step else set())) - {0}:
            by_id, counts = calls.load_by_id(table, session, named)
            found += by_id
            uses |= counts
        if joining and rows_by_id:
            found += calls.load_by_row(table, session, set(rows_by_id.values()))
        if unnamed := [event for id_hash, event in joining if not id_hash]:
            found += _calls_for_unnamed(session, table, unnamed, len(joining) + 1)
    return list({call.row: call for call in found}.values()), uses


def _calls_for_unnamed(session: Session, table: calls.Table, events: list[EventData], count: int) -> list[Call]:
    """Each event closes at most one call, so `count` of each sort is enough, however many are open."""
    found: list[Call] = []
    of_calls = [event for event in events if event["type"] in CALL_TYPES]
    if len(of_calls) < len(events):
        found += calls.load_open(table, session, "kind", ToolKind.TERMINAL, count, latest=True)
    ways = {way for event in of_calls if not is_start(event) for way in ways_to_match(name_in(event), kind_in(event))}
    for field, value in ways:
        found += calls.load_open(table, session, field, value, count)
    earliest = min((event["timestamp"] for event in of_calls if is_start(event)), default=None)
    if earliest is not None and earliest < (session.last_time or 0):
        found += calls.load_startless(table, session, earliest, _MOST_STARTLESS)
    return found
