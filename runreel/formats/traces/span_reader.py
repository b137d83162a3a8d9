"""What the readers of traces share: gathering spans, and making sessions of them."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runreel.errors import InvalidInput
from runreel.formats.reader import Item, Origin, Reader
from runreel.otlp.arrivals import OWN, Arrival, arrival_of
from runreel.otlp.evaluations import take_evaluations
from runreel.otlp.homes import homes_of
from runreel.otlp.nodes import Node
from runreel.otlp.revising import Transcript
from runreel.otlp.spans import Span
from runreel.schema import timestamps
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.retractions import retractions
from runreel.schema.values import Json, Record, as_text, present, weight_of

# These bound the memory that a Collector's long file takes.
_BYTES_WAITING = 32 * 2**20
_SPANS_REMEMBERED = 20_000


class Score(NamedTuple):
    name: str
    value: Json
    comment: Json


class SpanReader(Reader):
    """Spans wait for the rest of their trace, which is often all that says what they mean and where they belong."""

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._waiting: dict[str, dict[str, Arrival]] = defaultdict(dict)
        self._weight = 0
        # By session, the latest last: its spans, and its events by id.
        self._sessions: dict[str, tuple[Transcript, dict[str, RawEvent]]] = {}
        self._holders: dict[str, str] = {}
        # By trace: its session's metadata, and how it was judged.
        self.about: dict[str, Record] = {}
        self.scores: dict[str, list[Score]] = {}
        self._evaluations: dict[str, list[RawEvent]] = defaultdict(list)

    @abstractmethod
    def spans_of(self, record: Json) -> Iterator[Span | InvalidInput]: ...

    def former_ids(self, nodes: Iterable[Node]) -> Iterable[str]:
        """Those that an earlier release may have given these spans' events."""
        return ()

    def read(self, record: Json) -> Iterator[Item]:
        for span in self.spans_of(record):
            if isinstance(span, InvalidInput):
                self.left_out["span with no usable id or time"] += 1
                continue
            for evaluation in take_evaluations(span):
                self._evaluations[span.trace_id].append(evaluation.event)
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
            service = arrivals[0].parts[OWN].get("resource", {}).get("service.name")
            yield self.info(service=service, **self.about.get(arrivals[0].node.trace_id, {}))
        transcript, stored = self._sessions[session_id] = self._sessions.pop(session_id)
        seen = {node.key for node in transcript.nodes}
        arrivals = [arrival for arrival in arrivals if arrival.node.key not in seen]
        revision = transcript.revise(arrivals)
        for event in revision.events:
            # A server passes over an event that it has had before, even one that was taken back since.
            if earlier := stored.get(event["id"]):
                event["revision"] = earlier.get("revision", 0) + 1
            stored[event["id"]] = event
        outdated = [name for name in dict.fromkeys(self.former_ids(node for node, _ in arrivals)) if name not in stored]
        if revision.events:
            yield from retractions(session_id, revision.retracted + outdated, revision.events[-1]["timestamp"])
        yield from revision.events
        ends = {node.trace_id: node.end for node, _ in sorted(arrivals, key=lambda each: each.node.end)}
        for trace_id, end in ends.items():
            yield from self._scores_of(trace_id, session_id, end // 1000)

    def _scores_of(self, trace_id: str, session_id: str, time: int) -> Iterator[RawEvent]:
        """A log's own are dated at the trace's end. One that is no score stays in the log, and must not lengthen it."""
        for number, score in enumerate(self.scores.pop(trace_id, ())):
            event = {"sessionId": session_id, "type": EventType.SCORE, "id": f"{trace_id}:score:{number}"}
            yield event | {"timestamp": time} | present(**score._asdict())
        yield from (event | {"sessionId": session_id} for event in self._evaluations.pop(trace_id, ()))


def span_between(
    ids: tuple[str, Json, Json], name: Json, times: tuple[Json, Json], attributes: Record, failure: str
) -> Span | InvalidInput:
    """From a format with ids and dates of its own. The ids are the trace's, the span's and its parent's."""
    trace_id, own, parent = map(as_text, ids)
    try:
        start = timestamps.to_ms(times[0])
        end = max(start, timestamps.to_ms(times[1] or start))
    except InvalidInput as error:
        return error
    if not (trace_id and own):
        return InvalidInput("A span must have an id.")
    place = trace_id, own, "" if parent == own else parent
    return Span(*place, as_text(name), start * 10**6, end * 10**6, bool(failure), failure, attributes, [], [], {})
