"""Reads spans from OTLP's binary encoding."""

import base64
from collections.abc import Iterable, Iterator

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from runreel.errors import InvalidInput
from runreel.otlp.spans import STATUS_ERROR, Span, checked
from runreel.schema.values import Json, Record

CONTENT_TYPE = "application/x-protobuf"


def spans_in(body: bytes) -> Iterator[Span | InvalidInput]:
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise InvalidInput("The body is not a protobuf ExportTraceServiceRequest.") from None
    for group in request.resource_spans:
        resource = _attributes(group.resource.attributes)
        for scope in group.scope_spans:
            for span in scope.spans:
                yield checked(_span(span, resource))


def _span(span: trace_pb2.Span, resource: Record) -> Span:
    return Span(
        trace_id=span.trace_id.hex(),
        id=span.span_id.hex(),
        parent_id=span.parent_span_id.hex(),
        name=span.name,
        start_ns=span.start_time_unix_nano,
        end_ns=span.end_time_unix_nano,
        failed=span.status.code == STATUS_ERROR,
        status_message=span.status.message,
        attributes=_attributes(span.attributes),
        events=[
            {"name": event.name, "time": event.time_unix_nano // 10**6, "attributes": _attributes(event.attributes)}
            for event in span.events
        ],
        links=[
            {"traceId": link.trace_id.hex(), "spanId": link.span_id.hex(), "attributes": _attributes(link.attributes)}
            for link in span.links
        ],
        resource=resource,
    )


def _attributes(pairs: Iterable[KeyValue]) -> Record:
    return {pair.key: (value := pair.value).string_value or _value(value) for pair in pairs}


def _value(value: AnyValue) -> Json:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_value(member) for member in value.array_value.values]
    if kind == "kvlist_value":
        return _attributes(value.kvlist_value.values)
    if kind == "bytes_value":
        return base64.b64encode(value.bytes_value).decode()
    return getattr(value, kind) if kind else None
