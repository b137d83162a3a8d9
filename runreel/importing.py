"""Moves what a log holds to a destination: this machine's installation, or a server."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

from runreel.events import Event
from runreel.formats.logfile import LogFile
from runreel.formats.reader import BlobData, Item, SessionInfo
from runreel.values import Record, strings_in

_BATCH_EVENTS = 1000
_BATCH_CHARACTERS = 4 * 2**20
_REJECTIONS_NAMED = 10


class Destination(Protocol):
    def send_events(self, events: list[Event]) -> Record:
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
    _batch: list[Event] = field(default_factory=list)
    _batch_size: int = 0

    @property
    def warnings(self) -> list[str]:
        more = len(self._rejections) - _REJECTIONS_NAMED
        tail = [f"{more} more events were rejected."] if more > 0 else []
        return [*self._rejections[:_REJECTIONS_NAMED], *tail, *self.log.warnings]

    def take(self, items: Iterable[Item], after_batch: Callable[[], None] = lambda: None) -> None:
        for item in items:
            if isinstance(item, SessionInfo):
                self._flush()
                self.destination.describe_session(item.session_id, item.fields)
            elif isinstance(item, BlobData):
                self.destination.send_blob(item.session_id, item.content_type, item.data)
            else:
                self._batch.append(item)
                self._batch_size += sum(map(len, strings_in(item)))
                if len(self._batch) >= _BATCH_EVENTS or self._batch_size >= _BATCH_CHARACTERS:
                    self._flush()
                    after_batch()
        self._flush()

    def close(self) -> None:
        """Mark the runs as over, for a format that cannot say so itself."""
        if self.log.reader and not self.log.reader.reports_status:
            for session_id in self.sessions:
                self.destination.describe_session(session_id, {"ended": True})

    def _flush(self) -> None:
        if not self._batch:
            return
        reply = self.destination.send_events(self._batch)
        self.accepted += reply["accepted"]
        self.duplicates += reply["duplicates"] or 0
        self.sessions.update({session["externalId"]: session for session in reply["sessions"]})
        self._rejections += [f"An event was rejected: {item['error']['message']}" for item in reply["rejected"]]
        self._batch, self._batch_size = [], 0
