"""Reads log records from OTLP's binary encoding."""

from collections.abc import Iterator

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.logs.v1 import logs_pb2

from runreel.errors import InvalidInput
from runreel.otlp.logs.records import LogRecord, checked
from runreel.otlp.protobuf import attributes_in, count_spans, value_in
from runreel.schema.values import Record

_NOT_LOGS = "The body is not a protobuf ExportLogsServiceRequest."


def records_in(body: bytes) -> Iterator[LogRecord | InvalidInput]:
    try:
        request = ExportLogsServiceRequest.FromString(body)
    except DecodeError:
        raise InvalidInput(_NOT_LOGS) from None
    for group in request.resource_logs:
        resource = attributes_in(group.resource.attributes)
        for scope in group.scope_logs:
            for record in scope.log_records:
                yield checked(_record(record, resource, scope.scope.name))


def count_records(body: bytes, limit: int) -> int:
    """They lie under the same field numbers as spans do."""
    return count_spans(body, limit, _NOT_LOGS)


def _record(record: logs_pb2.LogRecord, resource: Record, scope: str) -> LogRecord:
    return LogRecord(
        name=record.event_name,
        time_ns=record.time_unix_nano or record.observed_time_unix_nano,
        trace_id=record.trace_id.hex(),
        span_id=record.span_id.hex(),
        severity=record.severity_text,
        body=value_in(record.body),
        attributes=attributes_in(record.attributes),
        resource=resource,
        scope=scope,
        dropped_attributes=record.dropped_attributes_count,
    )
