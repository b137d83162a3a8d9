"""Manus sessions, as saved from `getSession`, `getSessionV2` or the live socket. Their events are already ours."""

from collections.abc import Iterator

from runreel.formats.reader import Item, LoggedType, Origin, Reader, SessionInfo, content_id
from runreel.schema.event_types import EventType
from runreel.schema.events import MAX_NAME_LENGTH, RawEvent
from runreel.schema.values import (
    Json,
    Record,
    as_dict,
    as_list,
    as_records,
    as_str,
    as_text,
    first_of,
    one_line,
    present,
)

_TYPES = (
    EventType.CHAT,
    EventType.CHAT_DELTA,
    EventType.TOOL_USED,
    EventType.STATUS_UPDATE,
    EventType.LIVE_STATUS,
    EventType.PLAN_UPDATE,
    EventType.EXPLANATION,
    EventType.SANDBOX_UPDATE,
)
_PLUMBING = (
    EventType.SANDBOX_UPDATE,
    EventType.QUEUE_STATUS_CHANGE,
    "taskModeChanged",
    "myBrowserSelection",
    "suggestion",
)
_ENVELOPE = ("id", "type", "timestamp", "sessionId", "seq", "run")
# Whoever has one of these can control the sandbox.
_SANDBOX_LINKS = ("codeServerUrl", "vncUrl", "webRTCUrl")


class ManusReader(Reader):
    name = "Manus"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._described: set[str] = set()
        self._last_times: dict[str, int | None] = {}

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        events = (as_dict(event) for record in sample for event in _events_in(_unwrapped(record)))
        # Events that name their own session were written for Runreel.
        return any(
            event.get("type") in _TYPES and "timestamp" in event and not first_of(event, "sessionId", "run")
            for event in events
        )

    def read(self, record: Json) -> Iterator[Item]:
        envelope = _unwrapped(record)
        is_session = "events" in envelope or "segments" in envelope
        events = _events_in(envelope)
        name = envelope.get("sessionId") or (envelope.get("id") if is_session else None)
        if session_id := one_line(as_text(name), MAX_NAME_LENGTH) or (is_session and content_id(events[:1])):
            self._last_times[self.session_id] = self._last_time
            self.session_id, self._last_time = session_id, self._last_times.get(session_id)
        for event in events:
            if not as_str(as_dict(event).get("type")).strip():
                self.left_out["record that is not an event"] += 1
                continue
            if self.session_id not in self._described:
                yield self._describe(envelope if is_session else {})
            yield self._event(event, envelope.get("timestamp"))

    def _describe(self, session: Record) -> SessionInfo:
        self._described.add(self.session_id)
        fields = {name: one_line(as_text(session.get(name)), 120) or None for name in ("title", "agentTaskMode")}
        return SessionInfo(self.session_id, self.info().fields | present(**fields))

    def _event(self, event: Record, sent: Json) -> RawEvent:
        fields = {name: value for name, value in event.items() if name not in (*_ENVELOPE, *_SANDBOX_LINKS)}
        if first_of(event, *_SANDBOX_LINKS):
            self.passed_over["set of sandbox links"] += 1
        event_type = one_line(event["type"], MAX_NAME_LENGTH)
        # Ideas for a next prompt come as a tool call, but are not work.
        if event_type == EventType.TOOL_USED and event.get("tool") == "suggestion":
            event_type = "suggestion"
        if event_type in _PLUMBING:
            fields["folded"] = True
        event_id = as_text(event.get("id")) or content_id(event)
        return self.event(LoggedType(event_type), event_id, event.get("timestamp", sent), **fields)


def _unwrapped(record: Json) -> Record:
    """Without Socket.IO's `[name, message]` and the API's `data`."""
    fields = as_dict(record[-1] if isinstance(record, list) and record else record)
    inner = fields.get("data")
    if isinstance(inner, list) and "type" not in fields:
        return {"events": inner}
    return as_dict(inner) if first_of(inner, "events", "segments", "event") else fields


def _events_in(envelope: Record) -> list[Json]:
    if "events" in envelope or "segments" in envelope:
        return [
            event for part in (envelope, *as_records(envelope.get("segments"))) for event in as_list(part.get("events"))
        ]
    return [envelope.get("event", envelope)]
