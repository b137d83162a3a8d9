"""Spans, and how they are read from OTLP/JSON."""

import base64
import re
from collections.abc import Iterator

import msgspec

from runreel.errors import InvalidInput
from runreel.schema.values import (
    Json,
    Record,
    as_count,
    as_dict,
    as_list,
    as_number,
    as_records,
    as_str,
    as_text,
    first_of,
    one_line,
)

TRACE_ID_DIGITS, SPAN_ID_DIGITS = 32, 16
STATUS_ERROR = 2
# Both of a span's flags: that it is known whether its parent is in another service, and that it is.
REMOTE_PARENT = 0x300
_HEX = re.compile(r"[0-9a-fA-F]{16,32}")
_INTEGER = re.compile(r"-?[0-9]{1,20}")


class Span(msgspec.Struct):
    trace_id: str
    id: str
    parent_id: str
    name: str
    # Nanoseconds, which order the spans that share a millisecond.
    start_ns: int
    end_ns: int
    failed: bool
    status_message: str
    attributes: Record
    # Each with `name`, `time` and `attributes`.
    events: list[Record]
    links: list[Record]
    resource: Record
    # The instrumentation that made it.
    scope: str = ""
    flags: int = 0
    # How many the sender left out.
    dropped_attributes: int = 0
    dropped_events: int = 0
    # Of one that we made from log records: the codes of what they lack.
    flaws: list[str] = []

    @property
    def start(self) -> int:
        return self.start_ns // 10**6

    @property
    def end(self) -> int:
        return self.end_ns // 10**6


def checked(span: Span) -> Span | InvalidInput:
    """The span, or why it cannot be used."""
    for field, value, digits in (("traceId", span.trace_id, TRACE_ID_DIGITS), ("spanId", span.id, SPAN_ID_DIGITS)):
        if len(value) != digits or not value.strip("0"):
            return InvalidInput(f"Span {one_line(span.name, 40)!r}: `{field}` must be {digits} hex digits, not all 0.")
    span.start_ns = span.start_ns or span.end_ns
    span.end_ns = max(span.start_ns, span.end_ns)
    if not 0 < span.start_ns <= span.end_ns < 2**64:
        return InvalidInput(f"Span {one_line(span.name, 40)!r}: `startTimeUnixNano` must be epoch nanoseconds.")
    if span.parent_id == span.id or not span.parent_id.strip("0"):
        span.parent_id = ""
    return span


def resources_in(document: Json) -> list[Json] | None:
    """A document's groups of spans; None if it is not OTLP. Tempo calls them `batches`, and may add a wrapper."""
    fields = as_dict(as_dict(document).get("trace") or document)
    groups = fields.get("resourceSpans", fields.get("batches"))
    return groups if isinstance(groups, list) else None


def spans_in(document: Json) -> Iterator[Span | InvalidInput]:
    for group in objects_in(resources_in(document), "resourceSpans"):
        resource = attributes_in(as_dict(group.get("resource")).get("attributes"))
        for scope in objects_in(first_of(group, "scopeSpans", "instrumentationLibrarySpans"), "scopeSpans"):
            scope_name = as_str(as_dict(first_of(scope, "scope", "instrumentationLibrary")).get("name"))
            for span in listed_in(scope.get("spans"), "spans"):
                yield checked(_span(as_dict(span), resource, scope_name))


def listed_in(value: Json, field: str) -> list[Json]:
    if not isinstance(value, list | None):
        raise InvalidInput(f"`{field}` must be a list.")
    return value or []


def objects_in(value: Json, field: str) -> list[Record]:
    if not all(isinstance(member, dict) for member in listed_in(value, field)):
        raise InvalidInput(f"`{field}` must be a list of objects.")
    return value or []


def _span(span: Record, resource: Record, scope: str) -> Span:
    status = as_dict(span.get("status"))
    code = status.get("code")
    return Span(
        trace_id=hex_id(span.get("traceId"), TRACE_ID_DIGITS),
        id=hex_id(span.get("spanId"), SPAN_ID_DIGITS),
        parent_id=hex_id(span.get("parentSpanId"), SPAN_ID_DIGITS),
        name=as_text(span.get("name")),
        start_ns=nanoseconds(span.get("startTimeUnixNano")),
        end_ns=nanoseconds(span.get("endTimeUnixNano")),
        failed=as_number(code) == STATUS_ERROR or as_str(code).upper() in ("STATUS_CODE_ERROR", "ERROR"),
        status_message=as_text(status.get("message")),
        attributes=attributes_in(span.get("attributes")),
        events=[
            {
                "name": as_text(event.get("name")),
                "time": nanoseconds(event.get("timeUnixNano")) // 10**6,
                "attributes": attributes_in(event.get("attributes")),
            }
            for event in as_records(span.get("events"))
        ],
        links=[link | {"attributes": attributes_in(link.get("attributes"))} for link in as_records(span.get("links"))],
        resource=resource,
        scope=scope,
        flags=as_count(span.get("flags")) or 0,
        dropped_attributes=as_count(span.get("droppedAttributesCount")) or 0,
        dropped_events=as_count(span.get("droppedEventsCount")) or 0,
    )


def hex_id(value: Json, digits: int) -> str:
    """The spec says hex, whose leading zeros Tempo drops. Protobuf's own JSON writer uses base64."""
    text = as_str(value).strip()
    if _HEX.fullmatch(text):
        return text.lower().zfill(digits)
    try:
        return base64.b64decode(text, altchars=b"-_", validate=True).hex()
    except ValueError:
        return ""


def _integer(value: Json) -> Json:
    return int(value) if isinstance(value, str) and _INTEGER.fullmatch(value.strip()) else value


def nanoseconds(value: Json) -> int:
    number = _integer(value or 0)
    return int(number) if type(number) in (int, float) and 0 <= number < 2**64 else -1


def attributes_in(pairs: Json) -> Record:
    if isinstance(pairs, dict):
        return {key: value_in(value) for key, value in pairs.items()}
    return {as_text(pair.get("key")): value_in(pair.get("value")) for pair in as_records(pairs)}


def value_in(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    for kind, held in value.items():
        if held is None:
            continue
        if kind in ("stringValue", "boolValue", "doubleValue", "bytesValue"):
            return held
        if kind == "intValue":
            return _integer(held)
        if kind == "arrayValue":
            return [value_in(member) for member in as_list(as_dict(held).get("values"))]
        if kind == "kvlistValue":
            return attributes_in(as_dict(held).get("values"))
    return value or None
