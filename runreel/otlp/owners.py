"""Whose work a span is: the main agent's, or a subagent's."""

from functools import cached_property
from itertools import pairwise

from runreel.otlp.conventions import Role
from runreel.otlp.model_calls import ModelCall
from runreel.otlp.nodes import Node
from runreel.otlp.tool_calls import ToolCalls
from runreel.otlp.tree import Tree
from runreel.schema.values import Record

_HANDOFFS = ("transfer_to_", "handoff_to_")


class Owners:
    def __init__(self, tree: Tree, calls: list[ModelCall], tools: ToolCalls) -> None:
        self._tree, self._calls, self._tools = tree, calls, tools
        self._known: dict[Node, Record] = {}

    def of(self, node: Node) -> Record:
        """`agentId` and `parentActionId` for a subagent's span; nothing for the main agent's."""
        if node not in self._known:
            self._known[node] = self._find(node)
        return self._known[node]

    def _find(self, node: Node) -> Record:
        agent = node if node.role == Role.AGENT else None
        for below, above in pairwise([node, *self._tree.ancestors(node)]):
            if step := self._tools.by_agent.get(below):
                return {"agentId": below.agent, "parentActionId": step.id}
            if (step := self._tools.by_span.get(above)) and step is not self._tools.by_span.get(node):
                return {"agentId": agent.agent if agent else step.name, "parentActionId": step.id}
            if above.role != Role.AGENT:
                continue
            if agent and above.agent != agent.agent and self._keeps_control(above, agent):
                return {"agentId": agent.agent, "parentActionId": agent.id}
            agent = agent or above
        return {}

    def _keeps_control(self, outer: Node, inner: Node) -> bool:
        """An agent that calls no model itself is only a wrapper, and one that hands over has no more to say."""
        calls = self._calls_by_agent.get(outer, [])
        before = next((call for call in reversed(calls) if call.leader.start <= inner.start), None)
        return bool(calls) and not (before and any(ask.name.startswith(_HANDOFFS) for ask in before.speaker.asks))

    @cached_property
    def _calls_by_agent(self) -> dict[Node | None, list[ModelCall]]:
        found: dict[Node | None, list[ModelCall]] = {}
        for call in self._calls:
            if call.leader.role == Role.MODEL:
                agent = next((above for above in self._tree.ancestors(call.leader) if above.role == Role.AGENT), None)
                found.setdefault(agent, []).append(call)
        return found
