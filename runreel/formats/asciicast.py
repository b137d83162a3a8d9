"""Terminal recordings by asciinema, versions 2 and 3: a header, then `[time, code, data]` on each line."""

import re
from collections.abc import Iterator
from typing import ClassVar, Unpack

from runreel.errors import InvalidInput
from runreel.formats.reader import Item, LoggedType, Origin, Reader, SessionInfo, content_id
from runreel.schema import timestamps
from runreel.schema.event_types import EventType
from runreel.schema.events import AgentStatus, EventFields, RawEvent
from runreel.schema.values import Json, as_count, as_dict, as_number, as_str, as_text, first_of, one_line

_SIZE = re.compile(r"([0-9]{1,5})x([0-9]{1,5})")
_LONGEST_SECONDS = 10**8
# Many recordings have the same header, and their first output is a prompt.
_IDENTIFYING_LINES = 20


class AsciicastReader(Reader):
    name = "asciicast"
    remedies: ClassVar = {"typed input": "It can hold passwords. It is in the file, on the lines with the code `i`."}

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._header = header = origin.sample[0]
        self._start = _start_of(header)
        self.session_id = content_id(origin.sample[: 2 if self._start else _IDENTIFYING_LINES])
        terminal = as_dict(header.get("term"))
        self._size: EventFields = {
            "cols": as_count(terminal.get("cols", header.get("width"))),
            "rows": as_count(terminal.get("rows", header.get("height"))),
        }
        self._seconds = 0.0
        self._line_count = 0

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        header = as_dict(sample[0])
        return as_number(header.get("version")) in (2, 3) and (
            "width" in header or "cols" in as_dict(header.get("term"))
        )

    @classmethod
    def can_begin(cls, sample: list[Json]) -> bool:
        return len(sample) > 1

    def read(self, record: Json) -> Iterator[Item]:
        self._line_count += 1
        if record is self._header:
            title = as_str(first_of(record, "title", "command")) or "Terminal recording"
            yield SessionInfo(self.session_id, self.info().fields | {"title": one_line(title, 120)})
            return
        seconds = as_number(record[0]) if isinstance(record, list) and len(record) >= 3 else None
        if seconds is None or abs(seconds) > _LONGEST_SECONDS:
            self.left_out["line that is not [time, code, data]"] += 1
            return
        is_interval = as_number(self._header["version"]) == 3
        self._seconds = max(self._seconds, self._seconds + seconds if is_interval else seconds)
        yield from self._happening(record[1], as_text(record[2]))

    def _happening(self, code: Json, data: str) -> Iterator[RawEvent]:
        if code == "o":
            output: EventFields = {"shellId": "recording", "content": data}
            yield self._emit(EventType.TERMINAL_UPDATE, **output | self._size)
            self._size = {}
        elif code == "r" and (size := _SIZE.fullmatch(data)):
            self._size = {"cols": int(size[1]), "rows": int(size[2])}
        elif code == "m":
            yield self._emit(EventType.NEW_PLAN_STEP, title=data or "Marker")
        elif code == "x":
            status: AgentStatus = "stopped" if data == "0" else "error"
            yield self._emit(EventType.STATUS_UPDATE, agentStatus=status, description=f"Exit status {data}")
        elif code == "i":
            # Typed input can hold passwords. What the terminal echoed is in the output.
            self.left_out["typed input"] += 1
        else:
            yield self._emit(LoggedType(f"asciicast {one_line(as_text(code), 20)}".strip()), data=data, folded=True)

    def _emit(self, event_type: EventType | LoggedType, **fields: Unpack[EventFields]) -> RawEvent:
        offset = round(self._seconds * 1000)
        # With no start in the header the pace is true and the date is not, so it must not make an event look new.
        source: EventFields = {"sourceTimestamp": None if self._start else offset}
        time = (self._start or self.origin.modified) + offset
        return self.event(event_type, str(self._line_count), time, **source | fields)


def _start_of(header: Json) -> int | None:
    try:
        start = timestamps.to_ms(header.get("timestamp"))
    except InvalidInput:
        return None
    # A smaller figure is not a date, and adding to it could make one that reads as seconds.
    return start if start >= 10**11 else None
