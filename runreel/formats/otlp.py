"""OTLP/JSON traces: one document, a list of them, or one on each line."""

from collections import defaultdict
from collections.abc import Iterator

from runreel.errors import InvalidInput
from runreel.formats.reader import Item, Origin, Reader
from runreel.otlp.arrivals import OWN, Arrival, arrival_of
from runreel.otlp.former_ids import former_ids
from runreel.otlp.homes import homes_of
from runreel.otlp.revising import Transcript
from runreel.otlp.spans import Span, resources_in, spans_in
from runreel.schema.events import RawEvent
from runreel.schema.retractions import retractions
from runreel.schema.values import Json, as_dict, weight_of

# These bound the memory that a Collector's long file takes.
_BYTES_WAITING = 32 * 2**20
_SPANS_REMEMBERED = 20_000


class OtlpReader(Reader):
    """Spans wait for the rest of their trace, which is often all that says what they mean and where they belong."""

    name = "OTLP/JSON"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._waiting: dict[str, dict[str, Arrival]] = defaultdict(dict)
        self._weight = 0
        # By session, the latest last: its spans, and its events by id.
        self._sessions: dict[str, tuple[Transcript, dict[str, RawEvent]]] = {}
        self._holders: dict[str, str] = {}

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        groups = (found for record in sample if (found := resources_in(record)))
        return any(
            as_dict(group).keys() & {"scopeSpans", "instrumentationLibrarySpans"} for found in groups for group in found
        )

    def read(self, record: Json) -> Iterator[Item]:
        for span in self._spans_of(record):
            self._waiting[span.trace_id][span.id] = arrival_of(span)
            self._weight += 1000 + weight_of([span.attributes, span.events])
        if self._weight > _BYTES_WAITING:
            ended = [
                name for name, spans in self._waiting.items() if any(not node.parent_id for node, _ in spans.values())
            ]
            yield from self._give_out(ended or list(self._waiting))

    def pause(self) -> Iterator[Item]:
        return self._give_out(list(self._waiting))

    def finish(self) -> Iterator[Item]:
        return self.pause()

    def _give_out(self, trace_ids: list[str]) -> Iterator[Item]:
        by_session: dict[str, list[Arrival]] = defaultdict(list)
        for trace_id in trace_ids:
            arrivals = sorted(self._waiting.pop(trace_id).values(), key=lambda each: each.node.order)
            named = next((node.conversation for node, _ in arrivals if node.is_named), "")
            fallback = self._holders[trace_id] = named or self._holders.get(trace_id, trace_id)
            homes = homes_of([node for node, _ in arrivals], fallback)
            for arrival in arrivals:
                by_session[homes[arrival.node]].append(arrival)
        self._weight = 0
        for session_id, arrivals in by_session.items():
            yield from self._events_of(session_id, arrivals)
        while sum(len(transcript.nodes) for transcript, _ in self._sessions.values()) > _SPANS_REMEMBERED:
            for node in self._sessions.pop(next(iter(self._sessions)))[0].nodes:
                self._holders.pop(node.trace_id, None)

    def _events_of(self, session_id: str, arrivals: list[Arrival]) -> Iterator[Item]:
        if session_id not in self._sessions:
            stored: dict[str, RawEvent] = {}
            self._sessions[session_id] = Transcript(session_id, fetch=lambda _: stored, is_settled=True), stored
            self.start_session(session_id)
            yield self.info(service=arrivals[0].parts[OWN].get("resource", {}).get("service.name"))
        transcript, stored = self._sessions[session_id] = self._sessions.pop(session_id)
        seen = {node.key for node in transcript.nodes}
        arrivals = [arrival for arrival in arrivals if arrival.node.key not in seen]
        revision = transcript.revise(arrivals)
        for event in revision.events:
            # A server passes over an event that it has had before, even one that was taken back since.
            if earlier := stored.get(event["id"]):
                event["revision"] = earlier.get("revision", 0) + 1
            stored[event["id"]] = event
        outdated = [name for name in dict.fromkeys(former_ids(node for node, _ in arrivals)) if name not in stored]
        if revision.events:
            yield from retractions(session_id, revision.retracted + outdated, revision.events[-1]["timestamp"])
        yield from revision.events

    def _spans_of(self, record: Json) -> list[Span]:
        if resources_in(record) is None:
            self.left_out["record with no spans"] += 1
        spans = []
        try:
            for span in spans_in(record):
                if isinstance(span, InvalidInput):
                    self.left_out["span with no usable id or time"] += 1
                else:
                    spans.append(span)
        except InvalidInput:
            self.left_out["malformed list of spans"] += 1
        return spans
