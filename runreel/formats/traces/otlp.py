"""OTLP/JSON traces: one document, a list of them, or one on each line."""

from collections.abc import Iterable, Iterator

from runreel.errors import InvalidInput
from runreel.formats.traces.span_reader import SpanReader
from runreel.otlp.former_ids import former_ids
from runreel.otlp.nodes import Node
from runreel.otlp.spans import Span, resources_in, spans_in
from runreel.schema.values import Json, as_dict


class OtlpReader(SpanReader):
    name = "OTLP/JSON"

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        groups = (found for record in sample if (found := resources_in(record)))
        return any(
            as_dict(group).keys() & {"scopeSpans", "instrumentationLibrarySpans"} for found in groups for group in found
        )

    def spans_of(self, record: Json) -> Iterator[Span | InvalidInput]:
        if resources_in(record) is None:
            self.left_out["record with no spans"] += 1
        try:
            yield from spans_in(record)
        except InvalidInput:
            self.left_out["malformed list of spans"] += 1

    def former_ids(self, nodes: Iterable[Node]) -> Iterable[str]:
        return former_ids(nodes)
