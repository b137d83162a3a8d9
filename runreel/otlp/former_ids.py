"""The ids that version 1 gave the events of spans, so that importing a file again replaces those."""

from collections import Counter
from collections.abc import Iterable, Iterator

from runreel.otlp.nodes import Node


def former_ids(nodes: Iterable[Node]) -> Iterator[str]:
    """Every id that it may have used, which depended on which span of a call came first."""
    uses: Counter[tuple[str, str, str]] = Counter()
    for node in nodes:
        yield from (node.key, f"{node.key}:span", f"{node.key}:status")
        yield from (f"{node.prefix}:{prompt.id}" for prompt in node.prompts)
        yield from (f"{node.key}:{at}:{part}" for at in range(len(node.replies)) for part in ("reply", "thought"))
        asks = [*node.provider_ran, *node.asks]
        stems = [f"{node.key}.{at}" for at in range(len(asks))] + [f"{node.key}-{at}" for at in range(len(node.told))]
        for how, mentions in (("asked", asks), ("told", node.told), ("ran", [node.ran] if node.ran else [])):
            for mention in (each for each in mentions if each.id):
                uses[node.prefix, mention.id, how] += 1
                stems.append(f"{node.prefix}:{mention.id}:{uses[node.prefix, mention.id, how]}")
        yield from (f"{stem}:{part}" for stem in stems + [node.key] * bool(node.ran) for part in ("start", "result"))
