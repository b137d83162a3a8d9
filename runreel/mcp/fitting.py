"""Recorded values as JSON that is safe to fence in, and cut to a number of bytes."""

import re
from bisect import bisect_right

from runreel.schema.values import Json, Record, dump_ascii, encode

# `<` could open or close a tag. The rest act on a terminal, end a line, or hide text from a person who reads along.
_UNSAFE = re.compile(
    "[<\x7f-\x9f\xad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb\U000e0000-\U000e0fff]"
)
_LEAST_FOR_AN_ITEM = 700
_LONGEST_PATH = 500


def as_data(value: Json) -> str:
    """One line of JSON that holds no `<`."""
    return _UNSAFE.sub(lambda unsafe: _escaped(unsafe[0]), encode(value).decode())


def _escaped(character: str) -> str:
    return f"\\u{ord(character):04x}" if character.isascii() else dump_ascii(character).decode()[1:-1]


def size_of(value: Json) -> int:
    return len(as_data(value).encode())


def fitting_start(text: str, room: int) -> str:
    return text[: bisect_right(range(1, min(len(text), room) + 1), room, key=lambda end: size_of(text[:end]))]


def path_to(path: str, key: str | int) -> str:
    """A JSON Pointer."""
    return f"{path}/{str(key).replace('~', '~0').replace('/', '~1')}"


def keys_in(path: str) -> list[str]:
    return [key.replace("~1", "/").replace("~0", "~") for key in path.removeprefix("/").split("/")]


def shrunk(value: Json, room: int, path: str) -> Json:
    """What is too long gives way to `{"cut": its path, "length", "start"}`. With too little room, that is all it is."""
    if not isinstance(value, str | list | dict) or (size := _size_up_to(value, room)) <= room:
        return value
    mark: Record = {"cut": path, "length": len(value)}
    left = room - size_of(mark) - len(',"start":')
    if isinstance(value, dict):
        smaller = _shrunk_fields(value, room, path)
    else:
        start = fitting_start(value, left) if isinstance(value, str) else _first_items(value, left, path)
        smaller = mark | {"start": start} if start else mark
    if smaller is not None and size_of(smaller) <= room:
        return smaller
    return value if size <= size_of(mark) and size_of(value) == size else mark


def _size_up_to(value: Json, room: int) -> int:
    """Exact within `room`. Beyond it, the escapes are not worth counting."""
    plain = len(encode(value))
    return plain if plain > room else size_of(value)


def _first_items(items: list[Json], room: int, path: str) -> list[Json]:
    taken: list[Json] = []
    share = min(max(room // 4, _LEAST_FOR_AN_ITEM), room - 2)
    for number, item in enumerate(items):
        smaller = shrunk(item, share, path_to(path, number))
        if (room := room - size_of(smaller) - 1) < 1:
            break
        taken.append(smaller)
    return taken


def _shrunk_fields(fields: Record, room: int, path: str) -> Record | None:
    """Short values stay whole, and the long ones share what is left."""
    room -= size_of(list(fields)) + len(fields)
    if room < len(fields) or any(size_of(path_to(path, name)) > _LONGEST_PATH for name in fields):
        return None
    smaller = dict(fields)
    for done, name in enumerate(sorted(fields, key=lambda name: len(encode(fields[name])))):
        smaller[name] = shrunk(fields[name], room // (len(fields) - done), path_to(path, name))
        room -= size_of(smaller[name])
    return smaller
