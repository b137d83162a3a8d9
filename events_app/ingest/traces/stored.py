"""What a session already holds of its spans."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from events_app.storage import long_values
from events_app.storage.log import REPLAY_ORDER, fill_in, standing, stored_events
from runreel.analysis.pairing import PlacedEvent
from runreel.otlp.nodes import Node, node_of
from runreel.otlp.revising import Transcript
from runreel.otlp.tree import Tree
from runreel.schema.events import RawEvent, plain
from runreel.schema.hashes import event_id_hash, short_hash, tool_call_id_hash
from runreel.schema.values import as_records, as_str
from sessions_app.models import Session

_EVENTS_BEFORE, _EVENTS_AFTER = 300, 10_000
_IDS_A_QUERY = 1000


class StoredSpans:
    """Those around some new ones. A span's own event is at its end, so these hold all that touch them."""

    def __init__(self, session: Session, new: Sequence[Node], start: int | None = None) -> None:
        """`start` is in milliseconds, and is otherwise when the first of the new began."""
        self._session = session
        start = min(node.start for node in new) // 1000 if start is None else start
        self._read(start, new)
        # A span that comes after its parent can change what the parent and all its other children come to.
        tree = Tree([*self.transcript.nodes, *new])
        outermost = min((above.start // 1000 for node in new for above in tree.ancestors(node)), default=start)
        if outermost < start and not self._has_beginning:
            self._read(outermost, new)

    @property
    def is_whole(self) -> bool:
        return self._has_beginning and self.has_end

    def _read(self, start: int, new: Sequence[Node]) -> None:
        session, events = self._session, standing(self._session)
        after = stored_events(events.filter(timestamp__gte=start).order_by(*REPLAY_ORDER)[:_EVENTS_AFTER], "")
        before = stored_events(events.filter(timestamp__lt=start).order_by("-timestamp", "-seq")[:_EVENTS_BEFORE], "")
        self._has_beginning, self.has_end = len(before) < _EVENTS_BEFORE, len(after) < _EVENTS_AFTER
        # A quick tool may have ended long before a slow one beside it let the model go on.
        if not self._has_beginning and (told := {each.id for node in new for each in node.told if each.id}):
            rows = [short_hash(tool_call_id_hash(call_id), 0) for call_id in told][:_IDS_A_QUERY]
            before += stored_events(events.filter(row__in=rows)[:_IDS_A_QUERY], "")
        placed = sorted((each for each in before + after if "spanId" in each.event), key=lambda each: each.event["seq"])
        fill_in(session, list(filter(_has_lost_fields, placed)), whole=True, inputs=False)
        self._events = [plain(event) for event, _ in placed if event["seq"] <= session.last_seq]
        self._own = {node.key: (node, event) for event in self._events if (node := node_of(event))}
        words = {event["id"]: as_str(event.get("content")) for event in self._events if event.get("sender") == "user"}
        nodes = [node for node, _ in self._own.values()]
        for node in nodes:
            node.conversation = session.external_id
            node.texts = {prompt.id: words.get(f"{node.prefix}:{prompt.id}", "") for prompt in node.prompts}
        resources = [event["resource"] for event in self._events if "resource" in event]
        self.transcript = Transcript(session.external_id, nodes, partial(whole_events, session), resources)

    def has(self, node: Node) -> bool:
        """A settled span is taken in again, which corrects it."""
        return node.key in self._own and not self._own[node.key][0].is_settled

    def replaced_by(self, new: Collection[Node]) -> tuple[set[Node], set[str]]:
        """The nodes, and the ids of the events, that version 1 or an import made of these same spans."""
        spans = {(node.trace_id, node.id) for node in new}
        ids = {e["id"] for e in self._events if (as_str(e.get("traceId")), as_str(e["spanId"])) in spans}
        return {node for node, own in self._own.values() if own["id"] in ids}, ids


def _has_lost_fields(placed: PlacedEvent) -> bool:
    return any(not moved.get("path") for moved in as_records(placed.event.get(long_values.FIELD)))


def whole_events(session: Session, ids: Collection[str]) -> Mapping[str, RawEvent]:
    """The latest that stands of each, with its long values and its messages."""
    hashes, placed = list(map(event_id_hash, ids)), []
    for at in range(0, len(hashes), _IDS_A_QUERY):
        placed += stored_events(standing(session).filter(id_hash__in=hashes[at : at + _IDS_A_QUERY]), "")
    fill_in(session, placed, whole=True, inputs=True)
    return {event["id"]: plain(event) for event, _ in sorted(placed, key=lambda each: each.event["seq"])}
