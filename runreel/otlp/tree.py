"""The shape of some traces, as far as they have arrived: which span is inside which."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from runreel.otlp.nodes import Node

# Also ends the walk up a trace whose parents form a circle.
_DEEPEST = 200


class Tree:
    def __init__(self, nodes: Iterable[Node]) -> None:
        # By their start, the outer first.
        self.nodes = sorted(nodes, key=attrgetter("order"))
        self._by_key = {node.key: node for node in self.nodes}
        self._ancestors: dict[Node, list[Node]] = {}
        self.children: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            self.children[node.parent_key].append(node)

    def parent_of(self, node: Node) -> Node | None:
        return self._by_key.get(node.parent_key)

    def ancestors(self, node: Node) -> list[Node]:
        """Nearest first, up to the root or to a span that has not arrived."""
        if node not in self._ancestors:
            found: list[Node] = []
            above = self.parent_of(node)
            while above and len(found) < _DEEPEST:
                found.append(above)
                above = self.parent_of(above)
            self._ancestors[node] = found
        return self._ancestors[node]

    def is_root(self, node: Node) -> bool:
        """A parent in another service may never come."""
        return not node.parent_id or (node.has_remote_parent and not self.parent_of(node))
