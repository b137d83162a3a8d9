"""Traces as Jaeger's page downloads them and its API gives them."""

from collections.abc import Iterator

from runreel.errors import InvalidInput
from runreel.formats.traces.span_reader import SpanReader
from runreel.otlp.spans import SPAN_ID_DIGITS, TRACE_ID_DIGITS, Span, checked, hex_id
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
)


class JaegerReader(SpanReader):
    name = "Jaeger JSON"

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any(map(_traces_in, sample))

    def spans_of(self, record: Json) -> Iterator[Span | InvalidInput]:
        if not (traces := _traces_in(record)):
            self.left_out["record with no spans"] += 1
        for trace in traces:
            resources = {name: _resource(process) for name, process in as_dict(trace.get("processes")).items()}
            for span in map(as_dict, as_list(trace["spans"])):
                resource = resources.get(as_str(span.get("processID"))) or _resource(span.get("process"))
                yield checked(_span(span, resource))


def _traces_in(record: Json) -> list[Record]:
    listed = as_records(as_dict(record).get("data") or [record])
    return [trace for trace in listed if "traceID" in trace and isinstance(trace.get("spans"), list)]


def _span(span: Record, resource: Record) -> Span:
    tags, start = _tags(span.get("tags")), _microseconds(span.get("startTime"))
    references = as_records(span.get("references"))
    within = [each for each in references if each.get("traceID", span.get("traceID")) == span.get("traceID")]
    parent = next((each for each in within if each.get("refType") == "CHILD_OF"), next(iter(within), {}))
    marks = as_text(tags.pop("error", "")), as_text(tags.pop("otel.status_code", ""))
    return Span(
        trace_id=_id(span.get("traceID"), TRACE_ID_DIGITS),
        id=_id(span.get("spanID"), SPAN_ID_DIGITS),
        parent_id=_id(parent.get("spanID") or span.get("parentSpanID"), SPAN_ID_DIGITS),
        name=as_text(span.get("operationName")),
        start_ns=start * 1000,
        end_ns=start and (start + _microseconds(span.get("duration"))) * 1000,
        failed=marks[0].lower() == "true" or marks[1].upper() == "ERROR",
        status_message=as_text(tags.pop("otel.status_description", None)),
        attributes=tags,
        events=[_event(log) for log in as_records(span.get("logs"))],
        links=[each for each in references if each is not parent],
        resource=resource,
        scope=as_str(first_of(tags, "otel.scope.name", "otel.library.name")),
        dropped_attributes=as_count(tags.get("otel.dropped_attributes_count")) or 0,
        dropped_events=as_count(tags.get("otel.dropped_events_count")) or 0,
    )


def _id(value: Json, digits: int) -> str:
    """Jaeger drops leading zeros."""
    return hex_id(as_text(value).strip().zfill(digits), digits)


def _event(log: Record) -> Record:
    fields = _tags(log.get("fields"))
    name = as_text(fields.pop("event", None))
    return {"name": name, "time": _microseconds(log.get("timestamp")) // 1000, "attributes": fields}


def _resource(process: Json) -> Record:
    fields = as_dict(process)
    return {"service.name": fields["serviceName"], **_tags(fields.get("tags"))} if "serviceName" in fields else {}


def _tags(tags: Json) -> Record:
    return {as_text(tag.get("key")): tag.get("value") for tag in as_records(tags)}


def _microseconds(value: Json) -> int:
    return int(as_number(value) or 0)
