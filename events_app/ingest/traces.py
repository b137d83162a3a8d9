"""Stores spans, each in the session that holds its trace and in the light of what has arrived of that trace."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from events_app import models
from events_app.db import lookups
from events_app.ingest.service import ingest
from events_app.storage.log import fill_in, stored_events
from runreel.errors import InvalidInput
from runreel.otlp.conventions import session_named_by
from runreel.otlp.spans import Span
from runreel.otlp.trace import Trace, opening_id
from runreel.redaction import redactor_for
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent, plain
from runreel.schema.hashes import event_id_hash
from sessions_app.models import Project, Session
from sessions_app.sessions import masked_identifier
from sessions_app.writing import write_transaction

_EVENTS_BEFORE = 300
_EVENTS_AFTER = 10_000

_traces_in_hand: set[str] = set()
_trace_done = threading.Condition()


def ingest_spans(project: Project, user: User | None, spans: list[Span]) -> list[InvalidInput]:
    """Returns an error for each span that was not stored whole."""
    if not spans:
        return []
    with _taking_turns({span.trace_id for span in spans}):
        events = _events_for(project, spans)
        rejected = ingest(project, user, events).rejected
    return list({(events[at]["traceId"], events[at]["spanId"]): error for at, error in rejected.items()}.values())


@contextmanager
def _taking_turns(trace_ids: set[str]) -> Iterator[None]:
    """Two requests that each missed the other's spans could count one call twice."""
    with _trace_done:
        _trace_done.wait_for(lambda: _traces_in_hand.isdisjoint(trace_ids))
        _traces_in_hand.update(trace_ids)
    try:
        yield
    finally:
        with _trace_done:
            _traces_in_hand.difference_update(trace_ids)
            _trace_done.notify_all()


def _events_for(project: Project, spans: list[Span]) -> list[RawEvent]:
    names = [session_named_by(span) for span in spans]
    named = {span.trace_id: name for span, name in zip(spans[::-1], names[::-1], strict=True) if name}
    trace_ids = {span.trace_id for span in spans}
    holders = _holders(project, trace_ids, named)
    groups: dict[tuple[str, str], list[Span]] = defaultdict(list)
    for span, name in zip(spans, names, strict=True):
        known = next(iter(holders[span.trace_id]), span.trace_id)
        groups[span.trace_id, name or named.get(span.trace_id, known)].append(span)

    events: list[RawEvent] = []
    for (trace_id, name), group in groups.items():
        made = _translate(trace_id, name, holders[trace_id].get(name), group)
        # The part of a trace that came before its session's name ends with the rest.
        ends = [event for event in made if event.get("agentStatus") in ("stopped", "error")]
        others = [other for other in holders[trace_id] if other != name]
        events += made + [end | {"sessionId": other} for end in ends for other in others]
    return events


def _holders(project: Project, trace_ids: set[str], named: dict[str, str]) -> dict[str, dict[str, Session]]:
    """The sessions that already hold a part of each trace, by the name that its spans give them."""
    redactor = redactor_for(project.redaction_policy)
    stored_names = {name: masked_identifier(redactor, name) for name in set(named.values())}
    sent_names = {stored: name for name, stored in stored_names.items()}
    openings = {event_id_hash(opening_id(trace_id)): trace_id for trace_id in trace_ids}
    found = lookups.sessions_with_status(openings)
    sessions = project.sessions.in_bulk({session_id for _, session_id in found}) if found else {}
    holders: dict[str, dict[str, Session]] = defaultdict(dict)
    for id_hash, session_id in found:
        trace_id, session = openings[id_hash], sessions.get(session_id)
        if session is None:
            continue
        if session.external_id == trace_id and trace_id in named:
            _rename(session, stored_names[named[trace_id]])
        holders[trace_id][sent_names.get(session.external_id, session.external_id)] = session
    return holders


def _rename(session: Session, name: str) -> None:
    """Often only the root names the session, and it arrives last. A name that is taken leaves the trace in two."""
    with suppress(IntegrityError), write_transaction(), transaction.atomic():
        Session.objects.filter(pk=session.pk).update(external_id=name)
        session.external_id = name


def _translate(trace_id: str, name: str, session: Session | None, spans: list[Span]) -> list[RawEvent]:
    if session is None:
        return _in_order(Trace(trace_id, name).add(spans))
    earlier = _events_near(session, min(span.start for span in spans))
    trace = Trace(trace_id, name, True, (event for event in earlier if event.get("traceId") == trace_id))
    events = trace.add(spans)
    # A revision of a stored event must hold all of it again, with its messages and long values.
    if revised := {event["seq"]: event for event in events if "seq" in event}:
        stored = stored_events(models.Event.objects.filter(session=session, seq__in=revised), name)
        fill_in(session, stored, whole=True, inputs=True)
        for whole in (plain(event) for event, _ in stored):
            event = revised[whole.pop("seq")]
            owner = {field: event[field] for field in ("agentId", "parentActionId")}
            event.clear()
            event.update(whole, **owner)
    return _in_order(events)


def _events_near(session: Session, start: int) -> list[RawEvent]:
    """A span's own event is at its end, so these hold the spans around and inside any that begins at `start`."""
    events = models.Event.objects.filter(session=session, seq__lte=session.last_seq)
    after = events.filter(timestamp__gte=start).order_by("timestamp", "seq")[:_EVENTS_AFTER]
    before = events.filter(timestamp__lt=start, type__in=(EventType.TOOL_USED, EventType.CHAT)).order_by(
        "-timestamp", "-seq"
    )
    entries = stored_events(after, "") + stored_events(before[:_EVENTS_BEFORE], "")
    # A long span's call may since have been revised by a span inside it, which ended earlier.
    if calls := {place.row for event, place in entries if event["type"] == EventType.LLM_CALL}:
        entries += stored_events(events.filter(row__in=calls, timestamp__lt=start), "")
    return sorted((plain(event) for event, _ in entries), key=lambda event: event["seq"])


def _in_order(events: list[RawEvent]) -> list[RawEvent]:
    return sorted(events, key=lambda event: event["timestamp"])
