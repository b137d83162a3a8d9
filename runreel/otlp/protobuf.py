"""Reads spans from OTLP's binary encoding."""

import base64
from collections.abc import Iterable, Iterator
from itertools import islice

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from runreel.errors import InvalidInput, LimitExceeded
from runreel.otlp.spans import STATUS_ERROR, Span, checked
from runreel.schema.values import Json, Record

CONTENT_TYPE = "application/x-protobuf"
# Of the wire format: the types whose size is fixed, and the one that gives its length first.
_FIXED_SIZES, _LENGTH_FIRST = {1: 8, 5: 4}, 2
_OTHER_FIELDS = 100
_NOT_TRACES = "The body is not a protobuf ExportTraceServiceRequest."


def spans_in(body: bytes) -> Iterator[Span | InvalidInput]:
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise InvalidInput(_NOT_TRACES) from None
    for group in request.resource_spans:
        resource = attributes_in(group.resource.attributes)
        for scope in group.scope_spans:
            for span in scope.spans:
                yield checked(_span(span, resource, scope.scope.name))


def count_spans(body: bytes, limit: int, complaint: str = _NOT_TRACES) -> int:
    """Up to just past the limit, without decoding them: two bytes of an empty span become hundreds."""
    try:
        resources = _members(memoryview(body), 1, limit)
        spans = (span for each in resources for scope in _members(each, 2, limit) for span in _members(scope, 2, limit))
        return sum(1 for _ in islice(spans, limit + 1))
    except IndexError:
        raise InvalidInput(complaint) from None


def _members(message: memoryview, number: int, limit: int) -> Iterator[memoryview]:
    """The values of one repeated field."""
    position = 0
    for _ in range(limit + _OTHER_FIELDS):
        if position >= len(message):
            return
        tag, position = _varint(message, position)
        if (size := _FIXED_SIZES.get(tag & 7)) is None:
            size, position = _varint(message, position)
            size *= tag & 7 == _LENGTH_FIRST
        if tag == number << 3 | _LENGTH_FIRST:
            yield message[position : position + size]
        position += size
    raise LimitExceeded(f"A request may hold {limit:,} spans or log records, or groups of them, at most.")


def _varint(message: memoryview, position: int) -> tuple[int, int]:
    value = 0
    for at in range(10):
        value |= (message[position + at] & 127) << 7 * at
        if message[position + at] < 128:
            return value, position + at + 1
    raise IndexError


def _span(span: trace_pb2.Span, resource: Record, scope: str) -> Span:
    return Span(
        trace_id=span.trace_id.hex(),
        id=span.span_id.hex(),
        parent_id=span.parent_span_id.hex(),
        name=span.name,
        start_ns=span.start_time_unix_nano,
        end_ns=span.end_time_unix_nano,
        failed=span.status.code == STATUS_ERROR,
        status_message=span.status.message,
        attributes=attributes_in(span.attributes),
        events=[
            {"name": event.name, "time": event.time_unix_nano // 10**6, "attributes": attributes_in(event.attributes)}
            for event in span.events
        ],
        links=[
            {"traceId": link.trace_id.hex(), "spanId": link.span_id.hex(), "attributes": attributes_in(link.attributes)}
            for link in span.links
        ],
        resource=resource,
        scope=scope,
        flags=span.flags,
        dropped_attributes=span.dropped_attributes_count,
        dropped_events=span.dropped_events_count,
    )


def attributes_in(pairs: Iterable[KeyValue]) -> Record:
    return {pair.key: (value := pair.value).string_value or value_in(value) for pair in pairs}


def value_in(value: AnyValue) -> Json:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [value_in(member) for member in value.array_value.values]
    if kind == "kvlist_value":
        return attributes_in(value.kvlist_value.values)
    if kind == "bytes_value":
        return base64.b64encode(value.bytes_value).decode()
    return getattr(value, kind) if kind else None
