"""Counts each model call once, however many spans record it."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from runreel.messages.usage import FIGURES, read_usage
from runreel.messages.usage_merging import of_layers
from runreel.otlp.conventions import LOGGED_INPUT, LOGGED_REPLY, Role
from runreel.otlp.meaning import Outcome
from runreel.otlp.nodes import Node, tokens_in
from runreel.otlp.tree import Tree
from runreel.schema.values import Record, as_count

# Spans of one call begin close together, however many others are open.
_NEIGHBOURS = 50


@dataclass(eq=False)
class ModelCall:
    # The innermost first.
    spans: list[Node]
    # What its agent's total leaves for it, if it reports no tokens itself; and whether others share that.
    remainder: Record = field(default_factory=dict)
    shares_remainder: bool = False

    @property
    def id(self) -> str:
        return self.spans[0].key

    @cached_property
    def leader(self) -> Node:
        """The span that knows most of the input. Its own event is the call's."""
        return max(self.spans, key=_knowledge)

    @cached_property
    def closer(self) -> Node:
        """The leader, unless that was only logged: a span around it, or its reply, then knows how the call ended."""
        if not self.leader.is_from_logs:
            return self.leader
        spans = (node for node in self.spans if not node.is_from_logs)
        return next(spans, None) or next((node for node in self.spans if node.name == LOGGED_REPLY), self.leader)

    @cached_property
    def speaker(self) -> Node:
        """The span whose reply is shown."""
        return max(self.spans, key=lambda node: (node.is_settled, len(node.asks), node.has_output, node is self.leader))

    @property
    def model(self) -> str:
        return next((node.model for node in self.spans if node.model), "")

    @property
    def usage(self) -> Record:
        return {**of_layers([read_usage(node.usage) for node in self.spans]), **self.remainder}

    @property
    def has_tokens(self) -> bool:
        return bool(self.remainder) or any(node.tokens for node in self.spans)

    @property
    def has_failed(self) -> bool:
        return Outcome.FAILED in (self.spans[0].outcome, self.leader.outcome, self.closer.outcome)


def _knowledge(node: Node) -> tuple[bool | int, ...]:
    return node.is_settled, node.sent > 0, abs(node.sent), node.has_output, not node.is_from_logs


def model_calls_in(tree: Tree) -> list[ModelCall]:
    """By their start. A span that only sums up the calls inside it is in none."""
    calls = _with_siblings_joined(_nested(tree))
    below = _calls_below(tree, calls)
    if sums := [call for call in calls if _is_sum_of(call, below[call.leader])]:
        calls = [call for call in calls if call not in sums]
        below = _calls_below(tree, calls)
    counted = {node for call in calls for node in call.spans}
    totals = _totals(tree, counted)
    for node in sorted(totals, key=lambda node: -len(tree.ancestors(node))):
        if below[node]:
            _share_out(totals[node], [call for call in below[node] if not _is_in_a_tool(tree, call.leader, node)])
        else:
            calls.append(call := ModelCall([node], totals[node]))
            for above in tree.ancestors(node):
                below[above].append(call)
    return sorted(calls, key=lambda call: call.leader.order)


def _calls_below(tree: Tree, calls: list[ModelCall]) -> dict[Node, list[ModelCall]]:
    below: dict[Node, list[ModelCall]] = defaultdict(list)
    for call in calls:
        for above in tree.ancestors(call.leader):
            below[above].append(call)
    return below


def _is_sum_of(call: ModelCall, inside: list[ModelCall]) -> bool:
    """Only the figures tell, since a real call can have an agent inside it too, when it hands over."""
    parts = [tokens_in(each.usage) or (0, 0) for each in inside]
    return bool(parts) and call.leader.tokens == tuple(map(sum, zip(*parts, strict=True)))


def _nested(tree: Tree) -> list[ModelCall]:
    """Joins spans that are layers of one call. A layer around several calls is left out."""
    spans = [node for node in tree.nodes if node.role == Role.MODEL]
    calls: list[ModelCall] = []
    # By the nearest model span above them, or by a parent that has not come.
    inner: dict[str, list[ModelCall]] = defaultdict(list)
    for node in sorted(spans, key=lambda node: -len(tree.ancestors(node))):
        inside = inner.pop(node.key, [])
        outer = next(
            (above for above in tree.ancestors(node) if above.role in (Role.MODEL, Role.TOOL, Role.AGENT)), None
        )
        beside = inner[outer.key if outer and outer.role == Role.MODEL else node.parent_key]
        if call := _call_of_layer(node, inside) or _other_half(node, beside):
            call.spans.append(node)
        elif not inside:
            calls.append(call := ModelCall([node]))
            inside = [call]
        if node.is_from_logs or (outer and outer.role == Role.MODEL):
            beside += inside
    return calls


def _call_of_layer(layer: Node, inside: list[ModelCall]) -> ModelCall | None:
    """Of several attempts, the one that did not fail."""
    answered = [call for call in inside if call.spans[0].outcome != Outcome.FAILED] or inside[-1:]
    if len(answered) != 1:
        return None
    ours, theirs = layer.tokens, next((node.tokens for node in answered[0].spans if node.tokens), None)
    has_words = any(node.sent for node in answered[0].spans)
    is_a_sum = ours and theirs and ours[0] != theirs[0] and ours[1] != theirs[1] and has_words
    return None if is_a_sum else answered[0]


def _other_half(node: Node, beside: list[ModelCall]) -> ModelCall | None:
    """A call's messages and its reply are logged at different times, and so often come in several requests."""
    if not (node.is_from_logs and node.name in (LOGGED_INPUT, LOGGED_REPLY)):
        return None
    latest = next((call for call in reversed(beside) if call.spans[0].is_from_logs), None)
    return latest if latest and latest.spans[-1].name == LOGGED_INPUT else None


def _with_siblings_joined(calls: list[ModelCall]) -> list[ModelCall]:
    """Two instrumentations may each record a call, with neither inside the other."""
    joined: list[ModelCall] = []
    for call in sorted(calls, key=lambda call: call.spans[-1].order):
        top = call.spans[-1]
        overlapping = (other for other in joined[-_NEIGHBOURS:] if other.spans[-1].end >= top.start)
        likely = [(evidence, other) for other in overlapping if (evidence := _evidence(other, call))]
        if likely:
            _, twin = max(likely, key=lambda pair: (pair[0], -abs(pair[1].spans[-1].end - top.end)))
            twin.spans[:0] = call.spans
        else:
            joined.append(call)
    return joined


def _evidence(one: ModelCall, other: ModelCall) -> int:
    """How sure it is that they are the same call; 0 if they are not."""
    tops = one.spans[-1], other.spans[-1]
    # A logged call's start is only worked out from its length.
    if tops[0].response_id == tops[1].response_id != "" and tops[0].is_from_logs != tops[1].is_from_logs:
        return 3
    if not (tops[0].contains(tops[1]) or tops[1].contains(tops[0])):
        return 0

    def compared(facts: list[set]) -> bool | None:
        return bool(facts[0] & facts[1]) if all(facts) else None

    sides = one.spans, other.spans
    scopes = compared([{node.scope for node in side} - {""} for side in sides])
    names = compared([{node.name for node in side} for side in sides])
    ids = compared([{node.response_id for node in side} - {""} for side in sides])
    tokens = compared([{node.tokens[1] for node in side if node.tokens} for side in sides])
    asks = compared([{ask.id for node in side for ask in node.asks} - {""} for side in sides])
    # Parallel calls can be alike in everything else, but one instrumentation records them all.
    if scopes or (scopes is None and names):
        return 3 if ids and not names else 0
    if ids or asks:
        return 3
    models = sorted((one.model, other.model), key=len)
    if tokens is False or asks is False or models[0] not in models[1]:
        return 0
    if scopes is None:
        return 2 if ids is None and tokens and {node.tokens for node in sides[0]} & {n.tokens for n in sides[1]} else 0
    return 2 if tokens else 1


def _totals(tree: Tree, counted: set[Node]) -> dict[Node, Record]:
    """The usage that each span around calls claims for them."""
    totals: dict[Node, Record] = {}
    earlier: dict[str, Node] = {}
    for node in tree.nodes:
        if node.tokens and node not in counted:
            before = earlier.get(node.agent) if node.is_running_total else None
            totals[node] = (before and _less(node.usage, [before.usage])) or node.usage
            earlier[node.agent] = node
    return totals


def _share_out(total: Record, calls: list[ModelCall]) -> None:
    silent = [call for call in calls if not (call.has_tokens or call.has_failed)]
    if silent and (left := _less(total, [call.usage for call in calls])):
        last = max(silent, key=lambda call: call.leader.order)
        # Another model's tokens get the wrong price there, so the cost stays partial.
        for call in (call for call in silent if call.model == last.model):
            call.remainder = {"countedElsewhere": True}
        last.remainder, last.shares_remainder = left, len(silent) > 1


def _less(total: Record, parts: list[Record]) -> Record:
    """Empty unless some tokens are left, and no figure is overdrawn."""
    left = {
        name: (as_count(total[name]) or 0) - sum(as_count(part.get(name)) or 0 for part in parts)
        for name in FIGURES
        if name in total
    }
    counts = left.get("inputTokens", 0), left.get("outputTokens", 0)
    return {name: count for name, count in left.items() if count >= 0} if min(counts) >= 0 < max(counts) else {}


def _is_in_a_tool(tree: Tree, node: Node, outer: Node) -> bool:
    above = tree.ancestors(node)
    return any(each.role == Role.TOOL for each in above[: above.index(outer)])
