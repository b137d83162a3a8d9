"""What makes an event usable, and the one shape in which the rest of Runreel sees it."""

from typing import Annotated, NamedTuple

import msgspec

from runreel.errors import InvalidInput
from runreel.messages.usage import read_usage
from runreel.schema import runlog, timestamps, tool_kinds
from runreel.schema.values import MAX_DEPTH, Json, Record, as_dict, as_number, as_str, as_text, clean, flatten

Event = Record

MAX_NAME_LENGTH = 128
AGENT_STATUSES = ("running", "stopped", "waiting", "error")
IDENTIFIERS = ("sessionId", "id", "actionId", "callId", "agentId", "parentActionId", "shellId", "targetEventId")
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

    def __call__(self, sent: Json) -> tuple[Event, bytes]:
        """The event, and its text as `flatten` gives it."""
        if not isinstance(sent, dict):
            raise InvalidInput("An event must be a JSON object with `sessionId` and `type`.")
        # A chat delta is masked in place further on, so it needs the deep copy that cleaning makes.
        text = None if "delta" in sent else flatten(sent, self._max_depth)
        event = sent.copy() if text else clean(sent, self._max_depth)
        if not _is_canonical(event):
            event, text = self._translated(event), None
        self._last_times[event["sessionId"]] = event["timestamp"]
        if event["type"] == "toolUsed":
            _name_tool_by_kind(event)
        elif event["type"] == "llmCall" and (counts := read_usage(event.get("usage"))):
            event["usage"] = event["usage"] | counts
        text = text or flatten(event, self._max_depth)
        assert text is not None
        return event, text

    def _translated(self, sent: Record) -> Event:
        event = runlog.translate(sent)
        if (client_seq := event.pop("seq", None)) is not None:
            event.setdefault("clientSeq", client_seq)
        _coerce(event)
        require_name(event.get("sessionId"), "sessionId")
        require_name(event.get("type"), "type")
        event["timestamp"] = self._time_of(event)
        return event

    def _time_of(self, event: Event) -> int:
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


def require_name(value: Json, field: str) -> str:
    if value is None:
        raise InvalidInput(f"`{field}` is required.")
    if not (isinstance(value, str) and value.strip() and len(value) <= MAX_NAME_LENGTH):
        raise InvalidInput(f"`{field}` must be a string of 1 to {MAX_NAME_LENGTH} characters.")
    return value


def _coerce(event: Event) -> None:
    for field in IDENTIFIERS:
        if type(event.get(field)) in (int, float):
            event[field] = str(event[field])
    for field in _NUMBERS:
        if isinstance(event.get(field), str) and (number := as_number(event[field])) is not None:
            event[field] = number


def _name_tool_by_kind(event: Event) -> None:
    name = event.get("tool") or event.get("toolName")
    kind = tool_kinds.kind_of(name)
    if kind not in (tool_kinds.OTHER, name):
        if event.setdefault("toolName", name) != name:
            event["sourceTool"] = name
        event["tool"] = kind


def position(event: Event) -> tuple[int, int]:
    """Where a stored event falls in replay order."""
    return event["timestamp"], event["seq"]


class Piece(NamedTuple):
    """Some streamed text: its stream's name, and the object and field that hold it."""

    stream: str
    holder: Record
    field: str


def pieces_of(event: Event) -> list[Piece]:
    """An event's streamed text. A message's thinking streams beside its words."""
    if event["type"] == "terminalUpdate":
        name = as_text(event.get("actionId") or event.get("shellId"))
        pieces = [Piece(f"terminalUpdate:{name}", event, "content")]
    elif event["type"] == "chatDelta":
        name, delta = as_text(event.get("targetEventId")), as_dict(event.get("delta"))
        pieces = [Piece(f"chatDelta:{name}", delta, "content"), Piece(f"thought:{name}", delta, "thought")]
    else:
        return []
    return [piece for piece in pieces if isinstance(piece.holder.get(piece.field), str)]


def text_of(content: Json) -> str:
    """The words of a message, whether it is a string, a list of blocks, or a message that holds either."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(text_of, content)))
    if not isinstance(content, dict):
        return as_text(content)
    if content.get("type", "text") not in ("text", "input_text", "output_text", "summary_text", "message"):
        return ""
    return as_str(content.get("text") or content.get("value")) or text_of(
        content.get("content") or content.get("parts")
    )


def chat_text(event: Event) -> str:
    content = event.get("content")
    return text_of(content) or text_of(event.get("contents")) or as_text(content or None, indent=2)
