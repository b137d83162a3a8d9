"""A heading is a call that only groups others. Those under it are the work of the agent that made it."""

from collections.abc import Mapping
from types import MappingProxyType

# Each heading's lane, by its row.
Headings = Mapping[int, int]
NO_HEADINGS: Headings = MappingProxyType({})
# Headings can name each other as parents.
_DEEPEST = 20


def agent_lane(lane: int, headings: Headings) -> int:
    """The nearest lane, from this one outwards, that is not a heading's."""
    for _ in range(_DEEPEST):
        if lane not in headings:
            break
        lane = headings[lane]
    return lane
