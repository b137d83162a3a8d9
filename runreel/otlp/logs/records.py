"""Log records, and how they are read from OTLP/JSON."""

from collections.abc import Iterator

import msgspec

from runreel.errors import InvalidInput
from runreel.otlp.meaning import Flaw
from runreel.otlp.spans import (
    SPAN_ID_DIGITS,
    TRACE_ID_DIGITS,
    Span,
    attributes_in,
    hex_id,
    listed_in,
    nanoseconds,
    objects_in,
    value_in,
)
from runreel.schema.values import Json, Record, as_count, as_dict, as_str

# The parent of what was logged in no span. It never arrives, so no record is taken for the end of a run.
NO_SPAN = "f" * SPAN_ID_DIGITS


class LogRecord(msgspec.Struct):
    # The event's; "" for a plain line of a log.
    name: str
    time_ns: int
    trace_id: str
    span_id: str
    severity: str
    body: Json
    attributes: Record
    resource: Record
    scope: str
    dropped_attributes: int
    # OTLP gives a record none, so this is a digest of it.
    id: str = ""

    def as_span(self, name: str, attributes: Record, *flaws: Flaw) -> Span:
        """An instant inside the span that it was logged in."""
        return Span(
            trace_id=self.trace_id,
            id=self.id,
            parent_id=self.span_id or NO_SPAN,
            name=name,
            start_ns=self.time_ns,
            end_ns=self.time_ns,
            failed=False,
            status_message="",
            attributes=attributes,
            events=[],
            links=[],
            resource=self.resource,
            scope=self.scope,
            flaws=[*flaws, Flaw.DROPPED_LOG_ATTRIBUTES] if self.dropped_attributes else [*flaws],
        )


def checked(record: LogRecord) -> LogRecord | InvalidInput:
    """The record, or why it cannot be used. OTLP says that an id which is not valid counts as none."""
    if not 0 < record.time_ns < 2**64:
        return InvalidInput("A log record's `timeUnixNano` or `observedTimeUnixNano` must be epoch nanoseconds.")
    if len(record.trace_id) != TRACE_ID_DIGITS or not record.trace_id.strip("0"):
        record.trace_id = ""
    if len(record.span_id) != SPAN_ID_DIGITS or not (record.trace_id and record.span_id.strip("0")):
        record.span_id = ""
    record.name = record.name or as_str(record.attributes.get("event.name"))
    return record


def records_in(document: Json) -> Iterator[LogRecord | InvalidInput]:
    if document != {} and not isinstance(as_dict(document).get("resourceLogs"), list):
        raise InvalidInput("The body must be a JSON object with a list of `resourceLogs`.")
    for group in objects_in(document.get("resourceLogs"), "resourceLogs"):
        resource = attributes_in(as_dict(group.get("resource")).get("attributes"))
        for scope in objects_in(group.get("scopeLogs"), "scopeLogs"):
            scope_name = as_str(as_dict(scope.get("scope")).get("name"))
            for record in listed_in(scope.get("logRecords"), "logRecords"):
                yield checked(_record(as_dict(record), resource, scope_name))


def _record(record: Record, resource: Record, scope: str) -> LogRecord:
    return LogRecord(
        name=as_str(record.get("eventName")),
        time_ns=nanoseconds(record.get("timeUnixNano")) or nanoseconds(record.get("observedTimeUnixNano")),
        trace_id=hex_id(record.get("traceId"), TRACE_ID_DIGITS),
        span_id=hex_id(record.get("spanId"), SPAN_ID_DIGITS),
        severity=as_str(record.get("severityText")),
        body=value_in(record.get("body")),
        attributes=attributes_in(record.get("attributes")),
        resource=resource,
        scope=scope,
        dropped_attributes=as_count(record.get("droppedAttributesCount")) or 0,
    )
