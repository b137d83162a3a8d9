"""Turns what was sent, in any dialect, into the one shape in which the rest of Runreel sees an event."""

from typing import Annotated, cast

import msgspec

from runreel.errors import InvalidInput
from runreel.messages.usage import read_usage
from runreel.schema import runlog, timestamps
from runreel.schema.event_types import EventType
from runreel.schema.events import IDENTIFIERS, MAX_NAME_LENGTH, EventData, RawEvent, require_name
from runreel.schema.tool_kinds import ToolKind, kind_of
from runreel.schema.values import MAX_DEPTH, Json, Record, as_number, clean, flatten

_NUMBERS = ("durationMs", "exitCode", "clientSeq")
_DIALECT = runlog.TYPES | {runlog.SESSION_INFO}
_Name = Annotated[str, msgspec.Meta(max_length=MAX_NAME_LENGTH)]
_Milliseconds = Annotated[int, msgspec.Meta(ge=timestamps.SECONDS[1], lt=timestamps.LATEST_MS)]
# An event with nothing to translate or coerce, as most are. Checking for one takes a single call.
_Canonical = msgspec.defstruct(
    "Canonical",
    [
        *(
            ("sessionId", _Name),
            ("type", _Name),
            ("timestamp", _Milliseconds),
            ("seq", msgspec.UnsetType, msgspec.UNSET),
        ),
        *((name, str | None, None) for name in IDENTIFIERS[1:]),
        *((name, int | float | None, None) for name in _NUMBERS),
    ],
)


class Normaliser:
    """Turns what was sent into events. It remembers each session's last time, to date a bare `HH:MM:SS`."""

    def __init__(self, max_depth: int = MAX_DEPTH) -> None:
        self._max_depth = max_depth
        self._last_times: dict[str, int] = {}
        self._arrival = timestamps.now_ms()

    def __call__(self, sent: Json) -> tuple[EventData, bytes]:
        """The event, and its text as `flatten` gives it."""
        if not isinstance(sent, dict):
            raise InvalidInput("An event must be a JSON object with `sessionId` and `type`.")
        # A chat delta is masked in place further on, so it needs the deep copy that cleaning makes.
        text = None if "delta" in sent else flatten(sent, self._max_depth)
        event = sent.copy() if text else clean(sent, self._max_depth)
        if not _is_canonical(event):
            event, text = self._translated(event), None
        self._last_times[event["sessionId"]] = event["timestamp"]
        # Readers and the run-log dialect give an `EventType`, and users get these events.
        event["type"] = str(event["type"])
        if event["type"] == EventType.TOOL_USED:
            _name_tool_by_kind(event)
        elif event["type"] == EventType.LLM_CALL and (counts := read_usage(event.get("usage"))):
            event["usage"] = event["usage"] | counts
        text = text or flatten(event, self._max_depth)
        assert text is not None
        return cast(EventData, event), text

    def _translated(self, sent: Record) -> RawEvent:
        event = runlog.translate(sent)
        if (client_seq := event.pop("seq", None)) is not None:
            event.setdefault("clientSeq", client_seq)
        _coerce(event)
        require_name(event.get("sessionId"), "sessionId")
        require_name(event.get("type"), "type")
        event["timestamp"] = self._time_of(event)
        return event

    def _time_of(self, event: RawEvent) -> int:
        sent = event.get("timestamp")
        if sent is None:
            return self._arrival
        time_of_day = timestamps.time_of_day_ms(sent)
        if time_of_day is None:
            return timestamps.to_ms(sent)
        event["sourceTimestamp"] = sent
        return timestamps.on_nearest_day(time_of_day, self._last_times.get(event["sessionId"], self._arrival))


def _is_canonical(event: Record) -> bool:
    try:
        msgspec.convert(event, _Canonical)
    except msgspec.ValidationError:
        return False
    return bool(event["sessionId"].strip() and event["type"].strip()) and event["type"] not in _DIALECT


def _coerce(event: RawEvent) -> None:
    for field in IDENTIFIERS:
        if type(event.get(field)) in (int, float):
            event[field] = str(event[field])
    for field in _NUMBERS:
        if isinstance(event.get(field), str) and (number := as_number(event[field])) is not None:
            event[field] = number


def _name_tool_by_kind(event: RawEvent) -> None:
    name = event.get("tool") or event.get("toolName")
    kind = kind_of(name)
    if kind not in (ToolKind.OTHER, name):
        if event.setdefault("toolName", name) != name:
            event["sourceTool"] = name
        event["tool"] = kind.value
