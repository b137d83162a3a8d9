"""Which session each span of a trace belongs in."""

from runreel.otlp.conventions import Role
from runreel.otlp.nodes import Node
from runreel.otlp.tree import Tree


def homes_of(nodes: list[Node], fallback: str) -> dict[Node, str]:
    """A span belongs to the conversation that it names, or else that the nearest span above it does.

    Inside a tool it belongs to that tool's, since a subagent often names a conversation of its own.
    """
    tree, homes = Tree(nodes), {}
    for node in nodes:
        chain = [node, *tree.ancestors(node)]
        last_named = max((at for at, each in enumerate(chain) if each.is_named), default=0)
        tool = max((at for at, each in enumerate(chain[: last_named + 1]) if each.role == Role.TOOL), default=0)
        homes[node] = next(
            (each.conversation for each in chain[tool:] if each.is_named), chain[-1].conversation or fallback
        )
    return homes
