"""A step's arguments and outcome as the lines that a reader sees, however they were recorded."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import zip_longest

from runreel.schema.ansi import on_screen
from runreel.schema.events import EventData
from runreel.schema.values import Json, as_dict, first_of, map_strings, unpacked

_OUTPUT_FIELDS = ("output", "stdout", "stderr")
_LONGEST_LINE = 2**20


def argument_lines(call: EventData) -> Iterator[str]:
    return screen_lines(_as_pieces(first_of(call, "arguments", "url", "message")))


def outcome_lines(call: EventData, streamed: Callable[[], Iterable[str]]) -> Iterator[str]:
    """Its output, result and error. What it streamed and then returned as well is there once."""
    result = unpacked(first_of(call, "result", "content", "detail"))
    outputs = {name: text for name in _OUTPUT_FIELDS if isinstance(text := as_dict(result).get(name), str)}
    if outputs:
        result = {name: value for name, value in result.items() if name not in outputs} or None
    values = (value for value in (*outputs.values(), result, call.get("errorMsg")) if value is not None)
    parts: list[Callable[[], Iterable[str]]] = [streamed, *(partial(_as_pieces, value) for value in values)]
    for at, part in enumerate(parts):
        if not any(_read_alike(part(), earlier()) for earlier in parts[:at]):
            yield from screen_lines(part())


def _as_pieces(value: Json) -> list[str]:
    if isinstance(value := unpacked(value), str) or value is None:
        return [value or ""]
    text = json.dumps(map_strings(value, on_screen), ensure_ascii=False, indent=2, sort_keys=True)
    # A file in an argument is compared line by line.
    return ["\\\\".join(part.replace("\\n", "\n") for part in text.split("\\\\"))]


def _read_alike(one: Iterable[str], other: Iterable[str]) -> bool:
    return all(a == b for a, b in zip_longest(screen_lines(one), screen_lines(other)))


def screen_lines(pieces: Iterable[str]) -> Iterator[str]:
    """The lines that a terminal is left with, wherever the text was cut into pieces."""
    begun = ""
    for piece in pieces:
        for at, part in enumerate(piece.split("\n")):
            if at:
                yield on_screen(begun.rstrip("\r"))
                begun = ""
            begun += part
            while len(begun) > _LONGEST_LINE:
                yield on_screen(begun[:_LONGEST_LINE])
                begun = begun[_LONGEST_LINE:]
    if last := on_screen(begun.rstrip("\r")):
        yield last
