"""A reply as a log keeps it: the provider's own body, with a reference in the place of what the log has elsewhere."""

import json
from collections.abc import Iterable

from runreel.errors import InvalidInput
from runreel.schema.event_types import EventType
from runreel.schema.values import Json, Record, as_count, as_records, as_str, as_text, weight_of

_SAME = "$same"
_REQUEST = "request."
# A value that is shorter than a reference to it is written again.
_SHORTEST = 24
# Arguments come as JSON text, which servers space in one of these ways.
_SPACINGS = {"tight": (",", ":"), "spaced": (", ", ": ")}


def kept_reply(body: Record, events: Iterable[Record], echoed: Iterable[str] = ()) -> Record:
    """`events` are those that are written for this reply. `echoed` names the fields that it copies from its request."""
    values = {name: value for name, value in _values_in(events).items() if weight_of(value) >= _SHORTEST}
    texts = {name: value for name, value in values.items() if isinstance(value, str)}
    by_text = {text: {_SAME: name} for name, text in texts.items()}
    objects = [(name, value) for name, value in values.items() if name not in texts]
    for name, value in objects:
        by_text |= {_spaced(value, spacing): {_SAME: name, "json": spacing} for spacing in _SPACINGS}

    def keep(value: Json) -> Json:
        if isinstance(value, str):
            return value if len(value) < _SHORTEST else by_text.get(value) or _stretch(value, texts) or value
        if not isinstance(value, dict | list):
            return value
        # Python takes 1, 1.0 and true for the same.
        if name := next((name for name, known in objects if known == value and as_text(known) == as_text(value)), ""):
            return {_SAME: name}
        if isinstance(value, list):
            return list(map(keep, value))
        return {_SAME: None, "value": value} if _SAME in value else {key: keep(each) for key, each in value.items()}

    echoes = {name: {_SAME: _REQUEST + name} for name in echoed if body.get(name)}
    return keep(body | dict.fromkeys(echoes)) | echoes


def recorded_reply(events: Iterable[Record], request: Record) -> Record | None:
    """The provider's body, from the events that have one model call's `callId`. None if they do not keep it.

    `request` is the one that it is to answer. Raises InvalidInput if a part is missing, or masking has moved it.
    """
    events = list(events)
    kept = next((each["reply"] for each in reversed(events) if isinstance(each.get("reply"), dict)), None)
    values = _values_in(events)

    def restore(value: Json) -> Json:
        if isinstance(value, list):
            return list(map(restore, value))
        if not isinstance(value, dict):
            return value
        if _SAME not in value:
            return {key: restore(member) for key, member in value.items()}
        if not (name := as_str(value[_SAME])):
            return value.get("value")
        if name.startswith(_REQUEST):
            return request.get(name.removeprefix(_REQUEST))
        if name not in values or ("of" in value and len(as_str(values[name])) != value["of"]):
            raise InvalidInput(f"The reply cannot be put together, because its `{name}` is missing, cut or masked.")
        if "of" in value:
            return as_str(values[name])[as_count(value.get("from")) : as_count(value.get("to"))]
        return _spaced(values[name], value["json"]) if as_str(value.get("json")) in _SPACINGS else values[name]

    return restore(kept)


def _values_in(events: Iterable[Record]) -> Record:
    """What a reference can name."""
    values: Record = {}
    thoughts = 0
    for event in events:
        if event.get("type") == EventType.LLM_CALL:
            values["output"] = event.get("output")
            values |= {f"call.{at}": each.get("args") for at, each in enumerate(as_records(event.get("tool_calls")))}
        elif event.get("type") == EventType.EXPLANATION:
            values[f"thinking.{thoughts}"], thoughts = event.get("content"), thoughts + 1
        elif event.get("providerRan") is True:
            step = as_text(event.get("actionId"))
            values |= {f"{name}.{step}": event[name] for name in ("arguments", "result") if name in event}
    return {name: value for name, value in values.items() if value is not None}


def _stretch(piece: str, texts: dict[str, str]) -> Record | None:
    for name, text in texts.items():
        if (start := text.find(piece)) >= 0:
            return {_SAME: name, "from": start, "to": start + len(piece), "of": len(text)}
    return None


def _spaced(value: Json, spacing: str) -> str:
    return json.dumps(value, ensure_ascii=False, separators=_SPACINGS[spacing])
