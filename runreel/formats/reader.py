"""The interface that every log format implements."""

import hashlib
import json
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NewType, Unpack

from runreel.errors import InvalidInput
from runreel.messages.usage import Usage, read_usage
from runreel.schema import timestamps
from runreel.schema.event_types import EventType
from runreel.schema.events import EventFields, RawEvent
from runreel.schema.values import Json, Record, as_dict, present

# Raise it with a release whose readers make other events of the same log, so that a second import corrects the first.
VERSION = 2
# The pace at which a log that has no times is played.
INVENTED_GAP_MS = 700
_UNKNOWN_TYPES_NOTED = 6
# Providers write null for any other count that they do not have.
_MAIN_COUNTS = ("input_tokens", "output_tokens", "prompt_tokens", "completion_tokens", "input", "output")

# A log's own name for a type of record, which its event keeps.
LoggedType = NewType("LoggedType", str)


@dataclass
class SessionInfo:
    """What a log says about its session, in the field names of `POST /api/sessions`."""

    session_id: str
    fields: Record = field(default_factory=dict)


@dataclass
class BlobData:
    session_id: str
    content_type: str
    data: bytes


Item = RawEvent | SessionInfo | BlobData


@dataclass
class Origin:
    """Where records come from. `path` is None for an upload, whose neighbours on disk mean nothing."""

    path: Path | None
    modified: int
    sample: list[Json]
    # Another member of the zip that the log came in. Raises KeyError if there is none.
    member: Callable[[str], bytes] = dict[str, bytes]().__getitem__


class Reader(ABC):
    """Turns a log's records into events, one record at a time, so that a growing file can be followed.

    A record is one line of a JSONL file, one element of a top-level list, or a whole JSON document.
    What a record yields may depend on earlier records but not on later ones, and ids must come from the content:
    then importing a longer copy of a log adds only what is new.
    """

    name: ClassVar[str]
    # Whether the log's own events say when the run ended. If not, an imported run counts as finished.
    reports_status: ClassVar[bool] = False
    # Whether each record is already an event, so that the debugger can show it as it was written.
    passes_lines_on: ClassVar[bool] = False
    # Whether the log's times give the true order, as in a database, and not the order of its records.
    trusts_times: ClassVar[bool] = False

    # The log's types of record that are kept as they came by choice, and so are no cause for a warning.
    plain_records: ClassVar[tuple[str, ...]] = ()
    # What to do about something in `left_out`, where mending the file is not it.
    remedies: ClassVar[dict[str, str]] = {}

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.session_id = content_id(origin.sample[0])
        # What the run has lost, which its session warns of; and bookkeeping and copies, which are no loss.
        self.left_out: Counter[str] = Counter()
        self.passed_over: Counter[str] = Counter()
        # By session, the first few types of record that were kept without being understood.
        self.unknown_records: dict[str, list[str]] = {}
        self._last_time: int | None = None

    @classmethod
    @abstractmethod
    def recognises(cls, sample: list[Json]) -> bool:
        """Whether a file that begins with these records is in this format."""

    @classmethod
    def can_begin(cls, sample: list[Json]) -> bool:
        """Whether a log that is still growing has said enough to tell its run from others."""
        return True

    @abstractmethod
    def read(self, record: Json) -> Iterator[Item]: ...

    def pause(self) -> Iterator[Item]:
        """What was held back for later records, now that a growing file has no more of them."""
        return iter(())

    def finish(self) -> Iterator[Item]:
        """What could only be told once the file ended."""
        return iter(())

    def companions(self) -> list[Path]:
        """Other files that belong to the same session, such as its subagents' logs."""
        return []

    def start_session(self, session_id: str) -> None:
        """Begin another of several runs in one file."""
        self.session_id, self._last_time = session_id, None

    def info(self, **metadata: Json) -> SessionInfo:
        return SessionInfo(
            self.session_id, {"metadata": present(format=self.name, **metadata), "readerVersion": VERSION}
        )

    def named(self, title: str) -> Iterator[SessionInfo]:
        """For a name that the user gave the session in the agent. A title set in Runreel outranks it."""
        if title.strip():
            yield SessionInfo(self.session_id, {"logTitle": title})

    def usage_in(self, usage: Json) -> Usage:
        for name, count in as_dict(usage).items():
            if (count is None and name in _MAIN_COUNTS) or (isinstance(count, float) and not math.isfinite(count)):
                self.left_out["token count that is not a number"] += 1
        return read_usage(usage)

    def event(
        self, event_type: EventType | LoggedType, event_id: str, time: Json = None, /, **fields: Unpack[EventFields]
    ) -> RawEvent:
        """An event at the log's `time`. File order is the true order, so a time that goes backwards is moved up."""
        event: RawEvent = {"sessionId": self.session_id, "type": event_type, "id": event_id}
        if "data" in fields and event_type not in self.plain_records:
            self._note_unknown(event_type)
        for name, value in fields.items():
            if value is not None:
                event[name] = value
        try:
            stated = None if time is None else timestamps.to_ms(time)
        except InvalidInput:
            stated, event["sourceTimestamp"] = None, time
        if stated is None:
            event["timeEstimated"] = True
            timestamp = self.origin.modified if self._last_time is None else self._last_time + INVENTED_GAP_MS
        else:
            timestamp = stated if self.trusts_times else max(stated, self._last_time or 0)
            if timestamp != stated:
                event["sourceTimestamp"] = stated
        event["timestamp"] = self._last_time = timestamp
        return event

    def _note_unknown(self, record_type: str) -> None:
        noted = self.unknown_records.setdefault(self.session_id, [])
        if record_type not in noted and len(noted) < _UNKNOWN_TYPES_NOTED:
            noted.append(record_type)


def content_id(*parts: Json) -> str:
    """An id for something that the log does not name."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=12).hexdigest()
