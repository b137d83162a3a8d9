"""Events as rows of the log, and back."""

from collections.abc import Collection, Sequence

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast

from events_app.db import bulk, lookups
from events_app.db.streaming import streamed
from events_app.models import Citation, Event, Retracted
from events_app.storage import blobs, long_values, message_pool
from events_app.storage.blobs import Files
from runreel.analysis.pairing import PlacedEvent, Placement
from runreel.schema import blobrefs
from runreel.schema.events import SENDERS, EventData, Position, plain
from runreel.schema.values import encode
from sessions_app.models import Session

REPLAY_ORDER = ("timestamp", "seq")
PAGE_BYTES = 16 * 2**20
_COLUMNS = ("seq", "type", "timestamp", "sender", "id_hash", "digest", *Placement._fields, "payload")
_IN_COLUMNS = ("sessionId", "seq", "type", "timestamp")


class NewEvent(msgspec.Struct):
    event: EventData
    id_hash: int
    digest: int
    files: Files
    # What `stored_form` gives, if that is known already.
    form: tuple[str, set[str]] | None


def append(session: Session, new: Sequence[NewEvent], placements: Sequence[Placement]) -> None:
    """Within a write transaction, with the session locked."""
    files: Files = {}
    new_messages = message_pool.pool(session, [each.event for each in new], files)
    rows, citations = [], []
    for each, placement in zip(new, placements, strict=True):
        event, seq = each.event, each.event["seq"]
        files |= each.files
        form = None if seq in new_messages else each.form
        payload, cited = form or stored_form(event, files, new_messages.get(seq, ""))
        if cited:
            citations += [(blob, seq) for blob in cited]
        sender = event["sender"] if event.get("sender") in SENDERS else ""
        rows.append((seq, event["type"], event["timestamp"], sender, each.id_hash, each.digest, *placement, payload))
    blobs.hold(session, files)
    bulk.insert(Event, session.pk, _COLUMNS, rows)
    bulk.insert(Citation, session.pk, ("digest", "seq"), citations)


def stored_form(event: EventData, files: Files, messages: str = "") -> tuple[str, set[str]]:
    """An event's payload as JSON text, and the blobs that it, or the messages that it brought, refer to."""
    fields = plain(event).copy()
    for name in _IN_COLUMNS:
        fields.pop(name, None)
    if fields.get("sender") in SENDERS:
        del fields["sender"]
    payload = encode(fields).decode()
    whole = payload + messages
    if len(payload) > long_values.LONG_TEXT:
        payload = encode(long_values.shorten(fields, files)).decode()
        whole += payload
    return payload, {digest for _, digest in blobrefs.PATTERN.findall(whole)} if "blob:" in whole else set()


def not_retracted() -> Q:
    return ~Q(Exists(Retracted.objects.filter(session=OuterRef("session"), seq=OuterRef("seq"))))


def standing(session: Session) -> QuerySet[Event]:
    """A session's events, less those that were retracted."""
    events = Event.objects.filter(session=session)
    return events.filter(not_retracted()) if session.retracted_count else events


def from_position(start: Position) -> Q:
    return Q(timestamp__gte=start[0]) & (Q(timestamp__gt=start[0]) | Q(seq__gte=start[1]))


def up_to_position(end: Position) -> Q:
    return Q(timestamp__lte=end[0]) & (Q(timestamp__lt=end[0]) | Q(seq__lte=end[1]))


def stored_events(events: QuerySet[Event], session_name: str) -> list[PlacedEvent]:
    """Events as they are stored, unprojected. For the write side and the members' index only."""
    return [_decoded(row, session_name) for row in _columns_of(events)]


def stored_by_seq(session: Session, seqs: Collection[int]) -> dict[int, PlacedEvent]:
    """As `stored_events`, for a few, and without the ORM's cost."""
    rows = lookups.event_columns(session, ("seq", "type", "timestamp", "sender", *Placement._fields, "payload"), seqs)
    return {row[0]: _decoded(row, session.external_id) for row in rows}


def stored_page(
    events: QuerySet[Event],
    session_name: str,
    count: int,
    whole: bool = False,
    inputs: message_pool.Sizes | None = None,
    room: int = PAGE_BYTES,
) -> tuple[list[PlacedEvent], bool]:
    """The first events, up to `count` or until they will be `room` bytes once filled in; and whether any follow."""
    page: list[PlacedEvent] = []
    with streamed(_columns_of(events)[: count + 1]) as rows:
        for row in rows:
            if len(page) == count or room <= 0:
                return page, True
            page.append(placed := _decoded(row, session_name))
            room -= len(row[-1])
            if whole and long_values.FIELD in placed.event:
                room -= long_values.length_of(plain(placed.event))
            if inputs and message_pool.is_pooled(placed.event):
                room -= inputs.of_call(placed.event)
    return page, False


def _columns_of(events: QuerySet[Event]) -> QuerySet:
    return events.values_list("seq", "type", "timestamp", "sender", *Placement._fields, Cast("payload", TextField()))


def _decoded(row: tuple, session_name: str) -> PlacedEvent:
    event = msgspec.json.decode(row[-1])
    event.update(sessionId=session_name, seq=row[0], type=row[1], timestamp=row[2])
    if row[3]:
        event["sender"] = row[3]
    return PlacedEvent(event, Placement._make(row[4:-1]))


def fill_in(session: Session, placed: Sequence[PlacedEvent], whole: bool, inputs: bool) -> None:
    """In place. `whole` puts long values back, and `inputs` the messages of model calls."""
    events = [event for event, _ in placed]
    if whole:
        long_values.restore(session, list(map(plain, events)))
    if inputs:
        message_pool.unpool(session, events, whole)
