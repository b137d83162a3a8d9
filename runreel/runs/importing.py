"""Moves what a log holds to a destination: this machine's installation, or a server."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol, cast

from runreel.formats.logfile import LogFile
from runreel.formats.losses import losses_of
from runreel.formats.reader import BlobData, Item, SessionInfo
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_text, first_of, weight_of
from runreel.schema.warnings import lasting_warning

_BATCH_EVENTS = 4000
_BATCH_CHARACTERS = 5 * 2**20
_REJECTIONS_NAMED = 10


class Destination(Protocol):
    def send_events(self, events: list[RawEvent]) -> Record:
        """Store events, and answer as `POST /api/events` does, even if every one is rejected."""

    def describe_session(self, session_id: str, fields: Record) -> None: ...

    def send_blob(self, session_id: str, content_type: str, data: bytes) -> None: ...


@dataclass
class Import:
    """One import of one log, with its running totals."""

    destination: Destination
    log: LogFile
    sessions: dict[str, Record] = field(default_factory=dict)
    accepted: int = 0
    duplicates: int = 0
    _rejections: list[str] = field(default_factory=list)
    # By the name that a session's events give it: the time of its latest, and why one was rejected.
    _times: dict[str, Json] = field(default_factory=dict)
    _first_rejections: dict[str, str] = field(default_factory=dict)
    _described: set[str] = field(default_factory=set)
    _warned: set[tuple[str, str]] = field(default_factory=set)

    @property
    def warnings(self) -> list[str]:
        more = len(self._rejections) - _REJECTIONS_NAMED
        tail = [f"{more} more events were rejected."] if more > 0 else []
        return [*self._rejections[:_REJECTIONS_NAMED], *tail, *self.log.warnings]

    def take(self, items: Iterable[Item], after_batch: Callable[[], None] = lambda: None) -> None:
        for item in _in_batches(items):
            if isinstance(item, SessionInfo):
                self._describe(item.session_id, item.fields)
            elif isinstance(item, BlobData):
                self.destination.send_blob(item.session_id, item.content_type, item.data)
            else:
                self._send(item)
                after_batch()
        # These are not the log's own events, so they are in none of its counts.
        for batch in _in_batches(self._new_warnings()):
            self._note_sessions(self.destination.send_events(cast(list[RawEvent], batch)))

    def close(self) -> None:
        """Mark the runs as over, for a format that cannot say so itself."""
        if self.log.reader and not self.log.reader.reports_status:
            for session_id in self.sessions:
                self.destination.describe_session(session_id, {"ended": True})

    def _describe(self, name: str, fields: Record) -> None:
        """The first time, it says that the session is imported, so that the log's past alerts nobody."""
        self.destination.describe_session(name, fields if name in self._described else fields | {"imported": True})
        self._described.add(name)

    def _new_warnings(self) -> Iterator[RawEvent]:
        # An event that names no usable session may have been any one's.
        stray = next((why for name, why in self._first_rejections.items() if name not in self._times), None)
        for name, time in list(self._times.items()):
            losses = list(losses_of(self.log, name))
            if why := self._first_rejections.get(name, stray):
                losses.append(("rejected-events", f"The import rejected an event. {why} Mend it and import again."))
            for code, text in losses:
                if (name, text) not in self._warned:
                    self._warned.add((name, text))
                    yield lasting_warning(code, text, time) | {"sessionId": name}

    def _note_sessions(self, reply: Record) -> None:
        self.sessions.update({session["externalId"]: session for session in reply["sessions"]})

    def _send(self, events: list[RawEvent]) -> None:
        names = [as_text(first_of(event, "sessionId", "run")) for event in events]
        reply = self.destination.send_events(events)
        self.accepted += reply["accepted"]
        self.duplicates += reply["duplicates"] or 0
        self._note_sessions(reply)
        self._rejections += [f"An event was rejected: {item['error']['message']}" for item in reply["rejected"]]
        rejected = {item["index"]: item["error"]["message"] for item in reply["rejected"]}
        for index, (name, event) in enumerate(zip(names, events, strict=True)):
            if index in rejected:
                self._first_rejections.setdefault(name, rejected[index])
            else:
                self._times[name] = first_of(event, "timestamp", "ts")
        for session in reply["sessions"]:
            if session["externalId"] not in self._described:
                self._describe(session["externalId"], {})


def _in_batches(items: Iterable[Item]) -> Iterator[list[RawEvent] | SessionInfo | BlobData]:
    batch: list[RawEvent] = []
    size = 0
    for item in items:
        if isinstance(item, dict):
            batch.append(item)
            size += weight_of(item)
        if batch and (isinstance(item, SessionInfo) or len(batch) >= _BATCH_EVENTS or size >= _BATCH_CHARACTERS):
            yield batch
            batch, size = [], 0
        if not isinstance(item, dict):
            yield item
    if batch:
        yield batch
