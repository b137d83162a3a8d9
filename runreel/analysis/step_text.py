"""A step's arguments and outcome, or a message, as the lines that a reader sees, however they were recorded."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest

from runreel.analysis.calls import merge
from runreel.analysis.results import EXIT_NAMES
from runreel.analysis.text import chat_text, reply_text, standing_deltas
from runreel.schema.ansi import on_screen
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, plain
from runreel.schema.values import Json, as_dict, as_str, first_of, map_strings, unpacked

_OUTPUT_FIELDS = ("output", "stdout", "stderr")
_RESULT_FIELDS = ("result", "content", "detail", "output")
# Shown under their names.
_NAMED_FIELDS: tuple[str, ...] = ("errorMsg", "traceback", *EXIT_NAMES, "stdout", "stderr", "diff", "feedback")
_NAMED_FIELDS += ("url", "searchResults", "consoleMessages", "screenshot", "attachments")
# Any other field of a call may be an id or a timing, which differ in every run.
OUTCOME_FIELDS = (*_RESULT_FIELDS, *_NAMED_FIELDS)
_EMPTY: tuple[Json, ...] = (None, "", [], {})
_LONGEST_LINE = 2**20


def argument_lines(call: EventData) -> Iterator[str]:
    return screen_lines(_as_pieces(first_of(call, "arguments", "url", "message")))


def outcome_lines(call: EventData, streamed: Callable[[], Iterable[str]]) -> Iterator[str]:
    """Its output, result, error and so on. What it streamed and then returned as well is there once."""
    fields = plain(call)
    result, *others = [unpacked(fields[name]) for name in _RESULT_FIELDS if fields.get(name) not in _EMPTY] or [None]
    outputs = {name: text for name in _OUTPUT_FIELDS if isinstance(text := as_dict(result).get(name), str)}
    if outputs:
        result = {name: value for name, value in result.items() if name not in outputs} or None
    values = (value for value in (*outputs.values(), result, *others) if value is not None)
    parts: list[Callable[[], Iterable[str]]] = [streamed, *(partial(_as_pieces, value) for value in values)]
    for at, part in enumerate(parts):
        if not any(_read_alike(part(), earlier()) for earlier in parts[:at]):
            yield from screen_lines(part())
    for name in _NAMED_FIELDS:
        if fields.get(name) not in _EMPTY:
            lines = screen_lines(_as_pieces(fields[name]))
            yield f"{name}: {next(lines, '')}"
            yield from lines


def message_text(events: Sequence[EventData]) -> str:
    """Of the row of a message or of a model call, without the thinking."""
    if (last := events[-1])["type"] == EventType.LLM_CALL:
        return reply_text(merge(events)).strip()
    if last["type"] == EventType.CHAT_DELTA:
        return "".join(as_str(as_dict(event.get("delta")).get("content")) for event in standing_deltas(events)).strip()
    return chat_text(last).strip()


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
