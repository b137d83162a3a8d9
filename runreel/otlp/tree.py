"""The shape of a trace, as far as it has arrived: which span is inside which, and whose work it is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import msgspec

from runreel.otlp.conventions import AGENT, MODEL, TOOL
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.values import Record, as_count, as_dict, as_str

# Also ends the walk up a trace whose parents form a circle.
_DEEPEST = 200
_USUAL_ROLES = {EventType.LLM_CALL: MODEL, EventType.TOOL_USED: TOOL}


class Node(msgspec.Struct, eq=False):
    """A span without its content."""

    id: str
    parent_id: str
    span_name: str
    role: str
    start: int
    end: int
    name: str = ""
    # The `callId` or `actionId` of the call that this span records.
    call_id: str = ""
    response_id: str = ""
    tokens: tuple[int, int] | None = None
    has_content: bool = False

    def contains(self, other: "Node") -> bool:
        return self.start <= other.start and other.end <= self.end

    def describe_in(self, event: RawEvent) -> RawEvent:
        """Make this the span's own event, from which a later request gets this node back. What is usual goes unsaid."""
        event["durationMs"] = self.end - self.start
        fields: Record = {"name": self.span_name}
        event["span"] = fields
        if self.role != _USUAL_ROLES.get(event["type"]):
            fields["role"] = self.role
        if self.end != event["timestamp"]:
            fields["end"] = self.end
        if self.role == AGENT:
            fields["agent"] = self.name
        if self.parent_id:
            fields["parentId"] = self.parent_id
        if self.response_id:
            fields["responseId"] = self.response_id
        if self.has_content != (event["type"] == EventType.LLM_CALL):
            fields["hasContent"] = self.has_content
        return event


def tokens_in(usage: Mapping[str, object]) -> tuple[int, int] | None:
    tokens = as_count(usage.get("inputTokens")) or 0, as_count(usage.get("outputTokens")) or 0
    return tokens if any(tokens) else None


def node_of(event: RawEvent) -> Node:
    span = as_dict(event["span"])
    end = as_count(span.get("end")) or event["timestamp"]
    return Node(
        id=as_str(event.get("spanId")),
        parent_id=as_str(span.get("parentId")),
        span_name=as_str(span.get("name")),
        role=as_str(span.get("role") or _USUAL_ROLES.get(event["type"])),
        start=end - (as_count(event.get("durationMs")) or 0),
        end=end,
        name=as_str(span.get("agent") or event.get("toolName") or event.get("tool")),
        call_id=as_str(event.get("actionId") or event.get("callId")),
        response_id=as_str(span.get("responseId")),
        tokens=tokens_in(as_dict(event.get("usage"))),
        has_content=span.get("hasContent", event["type"] == EventType.LLM_CALL) is True,
    )


class Tree:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        # Ids of spans with a model call somewhere below them: one with usage, and one with words.
        self.above_usage: set[str] = set()
        self.above_content: set[str] = set()
        self._agents_with_calls: set[str] = set()
        self._children: dict[str, list[Node]] = defaultdict(list)

    def add(self, nodes: list[Node]) -> None:
        for node in nodes:
            self.nodes[node.id] = node
            self._children[node.parent_id].append(node)
        # A new span can join earlier ones to their ancestors.
        for node in {*nodes, *self.below(nodes)}:
            if node.role == MODEL:
                self._mark_ancestors(node)

    def _mark_ancestors(self, node: Node) -> None:
        above = list(self.ancestors(node))
        if node.tokens:
            self.above_usage.update(each.id for each in above)
        if node.has_content:
            self.above_content.update(each.id for each in above)
        if agent := next((each for each in above if each.role == AGENT), None):
            self._agents_with_calls.add(agent.id)

    def ancestors(self, node: Node) -> Iterator[Node]:
        """Nearest first, up to the root or to a span that has not arrived."""
        for _ in range(_DEEPEST):
            if node.parent_id not in self.nodes:
                return
            node = self.nodes[node.parent_id]
            yield node

    def has_children(self, node: Node) -> bool:
        return node.id in self._children

    def below(self, nodes: list[Node]) -> list[Node]:
        found: dict[str, Node] = {}
        while nodes := [child for node in nodes for child in self._children.get(node.id, ()) if child.id not in found]:
            found.update((node.id, node) for node in nodes)
        return list(found.values())

    def owner_of(self, node: Node) -> Record:
        """`agentId` and `parentActionId` for a subagent's span; nothing for the main agent's."""
        agent = node if node.role == AGENT else None
        for above in self.ancestors(node):
            if above.role == TOOL and above.call_id and above.call_id != node.call_id:
                return {"agentId": agent.name if agent else above.name, "parentActionId": above.call_id}
            if above.role != AGENT:
                continue
            # An agent that calls no model itself is only a wrapper.
            if agent and above.name != agent.name and above.id in self._agents_with_calls:
                return {"agentId": agent.name, "parentActionId": agent.id}
            agent = agent or above
        return {}
