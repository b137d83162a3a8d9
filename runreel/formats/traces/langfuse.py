"""A trace as Langfuse's page downloads it and its API gives it."""

from collections.abc import Iterator

from runreel.errors import InvalidInput
from runreel.formats.traces.span_reader import Score, SpanReader, span_between
from runreel.otlp.spans import Span
from runreel.schema.events import MAX_NAME_LENGTH
from runreel.schema.values import (
    Json,
    Record,
    as_count,
    as_dict,
    as_records,
    as_text,
    first_of,
    one_line,
    present,
    unpacked,
)

# Each of its fields, and the attribute that Langfuse's own SDK sends it as.
_OF_THE_TRACE = {
    "userId": "user.id",
    "release": "langfuse.release",
    "version": "langfuse.version",
    "environment": "langfuse.environment",
    "tags": "langfuse.trace.tags",
}


class LangfuseReader(SpanReader):
    name = "Langfuse trace"

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any({"traceId", "type", "startTime"} <= each.keys() for one in sample for each in _observations_in(one))

    def spans_of(self, record: Json) -> Iterator[Span | InvalidInput]:
        if not (observations := _observations_in(record)):
            self.left_out["record with no observations"] += 1
            return
        trace = as_dict(record.get("trace")) or record
        trace_id = one_line(as_text(trace.get("id") or observations[0].get("traceId")), MAX_NAME_LENGTH)
        self.about[trace_id] = {name: trace.get(name) for name in ("name", "userId", "release", "environment")}
        self.scores[trace_id] = [
            Score(as_text(each.get("name")), _value_of(each), each.get("comment"))
            for each in as_records(trace.get("scores") or record.get("scores"))
        ]
        for observation in _with_one_root(observations, trace, trace_id):
            span = _span(observation, trace_id, trace.get("sessionId"))
            if isinstance(span, Span) and not span.parent_id:
                span.attributes |= {name: trace[field] for field, name in _OF_THE_TRACE.items() if trace.get(field)}
            yield span


def _value_of(score: Record) -> Json:
    if score.get("dataType") == "BOOLEAN" and score.get("value") in (0, 1):
        return bool(score["value"])
    return score.get("stringValue") or score.get("value")


def _observations_in(record: Json) -> list[Record]:
    fields = as_dict(record)
    return as_records(fields.get("observations")) or as_records(as_dict(fields.get("trace")).get("observations"))


def _with_one_root(observations: list[Record], trace: Record, trace_id: str) -> list[Record]:
    """The trace's own input and output are the root's. Older SDKs make no observation for it."""
    ids = {as_text(each.get("id")) for each in observations}
    tops = [each for each in observations if as_text(each.get("parentObservationId")) not in ids]
    inner = [each for each in observations if as_text(each.get("parentObservationId")) in ids]
    said = present(input=trace.get("input"), output=trace.get("output"))
    if len(tops) == 1 and (inner or not said):
        return [said | present(**tops[0]) | {"parentObservationId": None}, *inner]
    times = sorted(as_text(time) for each in observations for time in map(each.get, ("startTime", "endTime")) if time)
    root = {"id": trace_id, "type": "SPAN", "name": trace.get("name"), **said}
    root |= {"startTime": min(times, default=None), "endTime": max(times, default=None)}
    return [root, *(top | {"parentObservationId": trace_id} for top in tops), *inner]


def _span(observation: Record, trace_id: str, session_id: Json) -> Span | InvalidInput:
    metadata = dict(as_dict(unpacked(observation.get("metadata"))))
    # What came over OpenTelemetry keeps its attributes, which say more than Langfuse made of them.
    sent = as_dict(unpacked(metadata.pop("attributes", None)))
    resource = as_dict(unpacked(metadata.pop("resourceAttributes", None)))
    scope = as_text(as_dict(unpacked(metadata.pop("scope", None))).get("name"))
    usage = as_dict(first_of(observation, "usageDetails", "usage"))
    usage = usage if any(map(as_count, usage.values())) else {}
    kind = as_text(observation.get("type")).lower()
    if kind == "generation" and not (usage or observation.get("model")):
        kind = "chain"
    stated = {
        "type": kind,
        "input": observation.get("input"),
        "output": observation.get("output"),
        "model.name": observation.get("model"),
        "model.parameters": present(**as_dict(observation.get("modelParameters"))) or None,
        "usage_details": usage or None,
        "cost_details": observation.get("costDetails") or present(total=observation.get("totalCost") or None) or None,
        "metadata": {name: value for name, value in metadata.items() if name != "tools"} or None,
    }
    attributes = {name: value for name, value in sent.items() if not (usage and ".usage." in name)}
    attributes |= {f"langfuse.observation.{name}": value for name, value in stated.items() if value is not None}
    failure = as_text(observation.get("statusMessage")) or "The observation reported an error."
    span = span_between(
        (trace_id, observation.get("id"), observation.get("parentObservationId")),
        observation.get("name"),
        (observation.get("startTime"), observation.get("endTime")),
        attributes | present(**{"langfuse.session.id": session_id or None}),
        failure if observation.get("level") == "ERROR" else "",
    )
    if isinstance(span, Span):
        span.resource, span.scope = resource, scope
    return span
