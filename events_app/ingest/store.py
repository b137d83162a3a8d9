"""The half of ingestion that runs in the transaction: drop duplicates, number the rest, and write them."""

from collections import Counter
from collections.abc import Sequence

from django.utils import timezone

from events_app.db import bulk
from events_app.derive.placing import derive
from events_app.ingest.prepare import Prepared
from events_app.ingest.streams import mask_chunks
from events_app.live import changes
from events_app.models import Citation, Event
from events_app.storage import blobs, long_values, message_pool
from events_app.storage.blobs import Files
from runreel.analysis.pairing import Placement, event_key
from runreel.redaction import Redactor
from runreel.schema import blobrefs, events
from runreel.schema.values import as_count, encode
from sessions_app import plain_sql
from sessions_app.models import Session

_EVENT_COLUMNS = ("seq", "type", "timestamp", "sender", "key", "digest", *Placement._fields, "payload")
_IN_COLUMNS = ("sessionId", "seq", "type", "timestamp")
_SENDERS = ("user", "assistant", "system")


def store(session: Session, batch: Sequence[Prepared], redactor: Redactor | None) -> int:
    """Append to a locked session's log, and count the new events. With no `redactor`, chunks are already masked."""
    keys = [event_key(prepared.event["id"]) for prepared in batch]
    columns = ("key", "digest", "row", "seq")
    earlier = bulk.select(Event, session.pk, columns, bulk.among("key", set(keys))) if session.last_seq else []
    seen = {(key, digest) for key, digest, _, _ in earlier}
    # An export holds events as they were stored, not as they were sent, so their digests differ from the originals'.
    originals = {(key, seq) for key, _, _, seq in earlier}
    fresh: list[tuple[int, Prepared]] = []
    for key, prepared in zip(keys, batch, strict=True):
        event = prepared.event
        is_own_export = "exportedSeq" in event and (key, as_count(event.pop("exportedSeq"))) in originals
        if (key, prepared.digest) not in seen and not is_own_export:
            seen.add((key, prepared.digest))
            event["seq"] = session.last_seq + len(fresh) + 1
            fresh.append((key, prepared))
    if not fresh:
        return 0

    before = vars(session) | {"streams": dict(session.streams)}
    if redactor:
        mask_chunks((prepared for _, prepared in fresh), session.streams, redactor)
    new_events = [prepared.event for _, prepared in fresh]
    placements = derive(session, new_events, [key for key, _ in fresh], {key: row for key, _, row, _ in earlier})
    _write(session, fresh, placements)
    if masks := [Counter(prepared.masks) for _, prepared in fresh if prepared.masks]:
        session.masks = dict(sum(masks, Counter(session.masks)))
    session.updated_at = timezone.now()
    session.review_due = session.review_due or session.next_review()
    plain_sql.update(session, [name for name, value in vars(session).items() if value != before[name]])
    changes.announce(session.pk)
    return len(fresh)


def _write(session: Session, fresh: list[tuple[int, Prepared]], placements: list[Placement]) -> None:
    files: Files = {}
    new_messages = message_pool.pool(session, [prepared.event for _, prepared in fresh], files)
    rows, citations = [], []
    for (key, prepared), placement in zip(fresh, placements, strict=True):
        event, seq = prepared.event, prepared.event["seq"]
        files |= prepared.files
        payload, cited = stored_form(event, files, new_messages.get(seq, ""))
        if cited:
            citations += [(digest, seq) for digest in cited]
        sender = event["sender"] if event.get("sender") in _SENDERS else ""
        rows.append((seq, event["type"], event["timestamp"], sender, key, prepared.digest, *placement, payload))
    blobs.hold(session, files)
    bulk.insert(Event, session.pk, _EVENT_COLUMNS, rows)
    bulk.insert(Citation, session.pk, ("digest", "seq"), citations)


def stored_form(event: events.Event, files: Files, messages: str = "") -> tuple[str, set[str]]:
    """An event's payload as JSON text, and the blobs that it, or the messages that it brought, refer to."""
    fields = event.copy()
    for name in _IN_COLUMNS:
        fields.pop(name, None)
    if fields.get("sender") in _SENDERS:
        del fields["sender"]
    payload = encode(fields).decode()
    whole = payload + messages
    if len(payload) > long_values.LONG_TEXT:
        payload = encode(long_values.shorten(fields, files)).decode()
        whole += payload
    return payload, {digest for _, digest in blobrefs.PATTERN.findall(whole)} if "blob:" in whole else set()
