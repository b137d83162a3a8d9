"""Turns spans into events, and corrects the events of earlier spans that they show to be wrong."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from runreel.otlp.arrivals import ARGUMENTS, OWN, Arrival, Parts, parts_in
from runreel.otlp.drafts import ERROR, Draft, drafts_of
from runreel.otlp.nodes import Node
from runreel.otlp.provenance import holders_in
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.values import Record

# Gives the whole stored events that have these ids.
Fetch = Callable[[set[str]], Mapping[str, RawEvent]]

# What an event has besides its content and its draft's fields.
_ENVELOPE = ("id", "seq", "timestamp", "sessionId", "traceId", "spanId", "span", "durationMs", "toolName", "sourceTool")
_OF_CALLS_ONLY = ("messages", "tools", "parameters", "inputCut")


@dataclass
class Revision:
    # The ids of stored events that no longer stand, some of which `events` give anew.
    retracted: list[str]
    events: list[RawEvent]


@dataclass
class Transcript:
    """What one session holds of its spans, around the time of those that are to come."""

    session_id: str
    nodes: list[Node] = field(default_factory=list)
    fetch: Fetch = lambda ids: {}
    # Those that its events already state.
    resources: list[Record] = field(default_factory=list)
    # Whether its events are to leave out what only a later request would need.
    is_settled: bool = False

    def revise(
        self, arriving: Iterable[Arrival], leaving: Collection[Node] = (), stale: Collection[str] = ()
    ) -> Revision:
        """`stale` are the ids of stored events that go in any case."""
        parts = dict(arriving)
        for node, own in ((node, each[OWN]) for node, each in parts.items() if "resource" in each.get(OWN, ())):
            if own["resource"] not in self.resources:
                self.resources.append(own["resource"])
            # A root has the say on its session's version and environment, so it states them again.
            elif node.parent_id or not holders_in({"resource": own["resource"]}):
                del own["resource"]
        before = drafts_of(self.nodes)
        self.nodes = [*(node for node in self.nodes if node not in leaving), *parts]
        return self._difference(before, parts, stale)

    def join(self, trace_ids: Collection[str]) -> Revision:
        """For when these traces' events were made in another session, and have just been copied here."""
        apart = ([node for node in self.nodes if (node.trace_id in trace_ids) == side] for side in (True, False))
        return self._difference([draft for nodes in apart for draft in drafts_of(nodes)], {}, ())

    def recall(self, nodes: Collection[Node]) -> list[Arrival]:
        """Stored spans, as if they had just come."""
        return [Arrival(*pair) for pair in self._recalled(drafts_of(self.nodes), set(nodes)).items()]

    def _difference(self, before: list[Draft], parts: dict[Node, Parts], stale: Collection[str]) -> Revision:
        after = drafts_of(self.nodes)
        stored = {draft.id: draft for draft in before if draft.id not in stale}
        written = _to_write(after, stored)
        parts |= self._recalled(before, {draft.node for draft in written if draft.parts} - parts.keys())
        kept = {draft.id for draft in after} - {draft.id for draft in written}
        events = [event for draft in written if (event := self._event(draft, parts.get(draft.node, {})))]
        return Revision([name for name in (*stored, *stale) if name not in kept], events)

    def _recalled(self, before: list[Draft], nodes: set[Node]) -> dict[Node, Parts]:
        drafts = [draft for draft in before if draft.node in nodes and draft.parts and draft.parts != (ERROR,)]
        events = self.fetch({draft.id for draft in drafts}) if drafts else {}
        found: dict[Node, Parts] = {node: {} for node in nodes}
        for draft in sorted(drafts, key=lambda draft: OWN not in draft.parts):
            if (event := events.get(draft.id)) is None:
                continue
            parts = found[draft.node]
            content = {name: value for name, value in event.items() if name not in (*_ENVELOPE, *draft.fields)}
            if OWN in draft.parts and not draft.node.ran:
                parts |= parts_in(event, draft.node)
            if len(draft.parts) > 1:
                parts[draft.parts[1]] = {name: content.pop(name) for name in (ARGUMENTS,) if name in content}
            parts[draft.parts[0]] = content
        return found

    def _event(self, draft: Draft, parts: Parts) -> RawEvent | None:
        """None if its content was another span's word for the same thing, and so was not kept."""
        node, event = draft.node, {"id": draft.id, "timestamp": draft.timestamp}
        if draft.parts == (ERROR,):
            event |= {name: value for name, value in parts.get(OWN, {}).items() if name in ("errorMsg", "traceback")}
        elif draft.parts and draft.parts[0] not in parts:
            return None
        for name in draft.parts:
            event |= parts.get(name, {})
        event |= draft.fields | {"sessionId": self.session_id, "traceId": node.trace_id, "spanId": node.id}
        if OWN in draft.parts:
            self._describe(event, node)
        return event

    def _describe(self, event: RawEvent, node: Node) -> None:
        if event["type"] != EventType.LLM_CALL:
            for name in _OF_CALLS_ONLY:
                event.pop(name, None)
        node.describe_in(event, self.is_settled)


def _to_write(after: list[Draft], stored: dict[str, Draft]) -> list[Draft]:
    """Events of one millisecond play in order of arrival, so any that should follow a new one is written again."""
    written, disturbed = [], -1
    for draft in after:
        is_seen = draft.fields["type"] not in (EventType.SPAN, EventType.WARNING)
        earlier = stored.get(draft.id)
        if not (earlier and earlier.is_like(draft)) or (is_seen and draft.timestamp == disturbed):
            written.append(draft)
            disturbed = draft.timestamp if is_seen else disturbed
    return written
