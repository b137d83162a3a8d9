"""Gives each line of a run once, though a log may repeat an event or revise it."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace

from runreel.runs.reading import Line

# A revision nearly always comes soon after what it revises.
_HELD_BACK = 200
_REMEMBERED = 1000


def each_once(lines: Iterable[Line | None], gist: Callable[[Line], object]) -> Iterator[Line]:
    """A revision takes its original's place. If that has been given already, it comes only if its `gist` differs.

    None says that a growing run has no more for now.
    """
    held: OrderedDict[Hashable, Line] = OrderedDict()
    given: OrderedDict[Hashable, Line] = OrderedDict()

    def give(keeping: int) -> Iterator[Line]:
        while len(held) > keeping:
            key, line = held.popitem(last=False)
            given[key] = line
            if len(given) > _REMEMBERED:
                given.popitem(last=False)
            yield line

    for line in lines:
        if line is None:
            yield from give(0)
            continue
        key: Hashable = (line.event["id"], line.event["type"], line.place.phase)
        first = held.get(key) or given.get(key)
        if first and line.record.get("id") is None and line.record != first.record:
            # Only its number is the same, as when a recorder was started again.
            held[object()] = line
        elif key in held:
            original = held[key].event
            held[key] = replace(line, event=line.event | {"seq": original["seq"], "timestamp": original["timestamp"]})
        elif first is None or gist(first) != gist(line):
            held[key] = line
        yield from give(_HELD_BACK)
    yield from give(0)
