"""Counts each model call once, however many spans record it."""

from bisect import bisect, insort
from collections import defaultdict
from operator import attrgetter

from runreel.otlp.conventions import AGENT, MODEL
from runreel.otlp.tree import Node, Tree

# Spans of one call begin close together, however many others have the same usage.
_NEIGHBOURS = 50
_START = attrgetter("start")


class ModelCalls:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        # By `callId`: the span whose usage stands, and whether any span of the call gave its messages.
        self._counted: dict[str, Node] = {}
        self.with_content: set[str] = set()
        self._by_tokens: dict[tuple[int, int] | None, list[Node]] = defaultdict(list)

    def remember(self, node: Node) -> None:
        if node.tokens or node.call_id not in self._counted:
            self._counted[node.call_id] = node
        if node.has_content:
            self.with_content.add(node.call_id)
        insort(self._by_tokens[node.tokens], node, key=_START)

    def call_for(self, node: Node, new_id: str) -> str:
        """The `callId` under which to record this span, or "" if it only sums up the calls inside it.

        Within a request, pass inner spans first. A call that is recorded again is revised, and not added.
        """
        if node.role == AGENT and not node.tokens:
            return ""
        if node.role == MODEL and (twin := self._twin_of(node)):
            return twin.call_id
        if node.id in self._tree.above_usage:
            return ""
        for outer in self._tree.ancestors(node):
            # It came first, and was counted for want of anything inside it.
            if node.tokens and outer.role in (MODEL, AGENT) and self._counted.get(outer.call_id) is outer:
                return outer.call_id
        return new_id

    def _twin_of(self, node: Node) -> Node | None:
        """Another span of the same call: from a layer above or below, or from a second instrumentation."""
        alike = self._by_tokens[node.tokens]
        at = bisect(alike, node.start, key=_START)
        for other in alike[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]:
            if other.end < node.start or other.start > node.end or not (node.contains(other) or other.contains(node)):
                continue
            if node.response_id and other.response_id:
                if node.response_id == other.response_id and node.span_name != other.span_name:
                    return other
                if node.response_id != other.response_id:
                    continue
            if other.parent_id == node.id or node.parent_id == other.id:
                return other
            # Parallel calls can have equal usage too, but they are siblings or have one name.
            if node.tokens and node.span_name != other.span_name and node.parent_id != other.parent_id:
                return other
        return None
