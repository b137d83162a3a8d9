"""Shows each prompt and each answer once, though every span around a model call may repeat them."""

from collections.abc import Iterator
from typing import NamedTuple

from runreel.otlp.conventions import Role
from runreel.otlp.model_calls import ModelCall
from runreel.otlp.nodes import Node, Prompt
from runreel.otlp.owners import Owners
from runreel.otlp.tree import Tree


class ShownPrompt(NamedTuple):
    node: Node
    prompt: Prompt
    is_folded: bool


class Words:
    def __init__(self, tree: Tree, calls: list[ModelCall], owners: Owners) -> None:
        self._tree, self._owners = tree, owners
        self._calls = [call for call in calls if call.leader.role == Role.MODEL]
        counted = {node for call in self._calls for node in call.spans}
        self._wrappers = [n for n in tree.nodes if (n.prompts or n.replies) and n not in counted and self._speaks(n)]
        # The first and the last call inside each span, not counting subagents'.
        self._first: dict[Node, ModelCall] = {}
        self._last: dict[Node, ModelCall] = {}
        for call in self._calls if self._wrappers else ():
            for above in tree.ancestors(call.leader):
                if self._lane(above) == self._lane(call.leader):
                    self._first.setdefault(above, call)
                    self._last[above] = call

    def _speaks(self, node: Node) -> bool:
        """A chain inside another passes data along, which is no one's message."""
        outer = (above.role in (Role.AGENT, Role.CHAIN, Role.MODEL) for above in self._tree.ancestors(node))
        return node.role != Role.CHAIN or not any(outer)

    def _lane(self, node: Node) -> tuple[str, str]:
        return node.prefix, self._owners.of(node).get("parentActionId", "")

    def prompts(self) -> list[ShownPrompt]:
        shown = {f"{each.node.prefix}:{each.prompt.id}": each for each in self._of_calls()}
        said = {(self._lane(each.node), each.prompt.words) for each in shown.values()}
        for node in self._wrappers:
            for prompt in node.prompts:
                name = f"{node.prefix}:{prompt.id}"
                if (self._lane(node), prompt.words) not in said and name not in shown:
                    said.add((self._lane(node), prompt.words))
                    shown[name] = ShownPrompt(node, prompt, prompt.is_context)
                    self._fold_template(shown, node, node.texts.get(prompt.id))
        return list(shown.values())

    def _of_calls(self) -> Iterator[ShownPrompt]:
        """A new trace is a new turn, whose last prompt is new even in the same words, unless it tries a call again."""
        seen: dict[str, ModelCall] = {}
        traces: set[tuple[str, str]] = set()
        for call in self._calls:
            node = call.leader
            latest = next((prompt for prompt in reversed(node.prompts) if not prompt.is_context), None)
            is_opening = not node.told and node.sent >= 0
            for prompt in node.prompts:
                earlier = seen.get(prompt.id)
                is_new_turn = prompt is latest and is_opening and earlier and not earlier.has_failed
                if (node.prefix, prompt.id) not in traces and (not earlier or is_new_turn):
                    yield ShownPrompt(node, prompt, prompt.is_context)
                seen[prompt.id] = call
                traces.add((node.prefix, prompt.id))

    def _fold_template(self, shown: dict[str, ShownPrompt], wrapper: Node, asked: str | None) -> None:
        """Where the model was sent a person's words inside others, it is the person's that are the message."""
        if not (asked and (call := self._first.get(wrapper))):
            return
        for prompt in call.leader.prompts:
            name = f"{call.leader.prefix}:{prompt.id}"
            if name in shown and asked in call.leader.texts.get(prompt.id, ""):
                shown[name] = shown[name]._replace(is_folded=True)

    def wrappers_replies(self) -> Iterator[tuple[Node, int]]:
        """By number, those that say what no model call does, as when the answer was a tool's argument."""
        said = {(self._lane(call.speaker), reply.words) for call in self._calls for reply in call.speaker.replies}
        for node in reversed(self._wrappers):
            last = self._last.get(node)
            # With its parent still to come, a chain may be just one link of a longer one.
            is_whole = node.role != Role.CHAIN or self._tree.is_root(node) or self._tree.parent_of(node)
            if is_whole and not (last and any(reply.words for reply in last.speaker.replies)):
                lane = self._lane(node)
                new = [number for number, reply in enumerate(node.replies) if (lane, reply.words) not in said]
                said.update((lane, reply.words) for reply in node.replies)
                yield from ((node, number) for number in new)
