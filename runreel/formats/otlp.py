"""OTLP/JSON traces: one document, a list of them, or one on each line."""

from collections import defaultdict
from collections.abc import Iterator

from runreel.errors import InvalidInput
from runreel.formats.reader import Item, Origin, Reader
from runreel.otlp.conventions import session_named_by
from runreel.otlp.spans import Span, resources_in, spans_in
from runreel.otlp.trace import Trace
from runreel.schema.values import Json, as_dict

# Bounds the memory that a Collector's long file takes.
_TRACES_REMEMBERED = 1000


class OtlpReader(Reader):
    name = "OTLP/JSON"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._traces: dict[tuple[str, str], Trace] = {}
        self._described: set[str] = set()
        # Often only the root names the session, and it is written last.
        self._names: dict[str, str] = {}
        for record in origin.sample:
            self._spans_of(record)
        self.left_out.clear()

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        groups = (found for record in sample if (found := resources_in(record)))
        return any(
            as_dict(group).keys() & {"scopeSpans", "instrumentationLibrarySpans"} for found in groups for group in found
        )

    def read(self, record: Json) -> Iterator[Item]:
        groups: dict[tuple[str, str], list[Span]] = defaultdict(list)
        for span in self._spans_of(record):
            groups[span.trace_id, session_named_by(span) or self._names.get(span.trace_id, span.trace_id)].append(span)
        for ids, spans in groups.items():
            trace = self._traces[ids] = self._traces.pop(ids) if ids in self._traces else Trace(*ids)
            if len(self._traces) > _TRACES_REMEMBERED:
                del self._traces[next(iter(self._traces))]
            if trace.session_id not in self._described:
                self._described.add(trace.session_id)
                self.start_session(trace.session_id)
                yield self.info(service=spans[0].resource.get("service.name"))
            yield from sorted(trace.add(spans), key=lambda event: event["timestamp"])

    def _spans_of(self, record: Json) -> list[Span]:
        if resources_in(record) is None:
            self.left_out["record with no spans"] += 1
        spans = []
        try:
            for span in spans_in(record):
                if isinstance(span, InvalidInput):
                    self.left_out["span with no usable id or time"] += 1
                    continue
                spans.append(span)
                if name := session_named_by(span):
                    self._names.setdefault(span.trace_id, name)
        except InvalidInput:
            self.left_out["malformed list of spans"] += 1
        return spans
