"""JSON as agents really write it: parsing, cleaning, and reading fields of unknown shape."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from runreel.errors import InvalidInput, LimitExceeded

Json = Any
Record = dict[str, Any]

MAX_DEPTH = 100
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,18})?")
# Counts and durations go in 64-bit columns and are added up.
_LARGEST_COUNT = 2**46


def parse(text: str | bytes) -> Json:
    """Parse JSON, including the NaN and Infinity that Python writes."""
    try:
        with suppress(msgspec.DecodeError, UnicodeError):
            return msgspec.json.decode(text)
        # Three times slower, but it also takes those, a byte order mark, and half a surrogate pair.
        return json.loads(text)
    except RecursionError:
        raise LimitExceeded("The JSON is nested deeper than the depth limit.") from None
    except ValueError as error:
        raise InvalidInput(f"Not valid JSON: {error}.") from None


def encode(value: Json) -> bytes:
    """Compact, strict JSON for a value that has been through `clean`."""
    return msgspec.json.encode(value)


def dump_ascii(value: Json) -> bytes:
    """JSON for a value straight from `parse`, which may hold half a surrogate pair or a NaN."""
    return json.dumps(value, separators=(",", ":")).encode()


def clean_text(text: str) -> str:
    """Replace what a database or a UTF-8 encoder would refuse with a visible stand-in."""
    if "\0" in text:
        text = text.replace("\0", "\u2400")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def clean(value: Json, max_depth: int = MAX_DEPTH) -> Json:
    """A copy of parsed JSON that SQLite, PostgreSQL and a strict parser all hold alike."""

    def visit(item: Json, room: int) -> Json:
        if isinstance(item, str):
            return clean_text(item)
        if isinstance(item, float) and not math.isfinite(item):
            return json.dumps(item)
        if not isinstance(item, dict | list):
            return item
        if room == 0:
            raise LimitExceeded(f"The JSON is nested deeper than the limit of {max_depth} levels.")
        if isinstance(item, list):
            return [visit(member, room - 1) for member in item]
        return {clean_text(key): visit(member, room - 1) for key, member in item.items()}

    return visit(value, max_depth)


def depth_of(value: Json) -> int:
    """How deep a value nests, found without recursion."""
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [member for item in level for member in (item.values() if isinstance(item, dict) else item)]
    return depth


def flatten(value: Json, max_depth: int = MAX_DEPTH) -> bytes | None:
    """A value's keys and strings, each between NULs, to be searched as one text. None if `clean` would change it."""
    strings, level = [""], [value]
    for room in range(max_depth, -1, -1):
        below: list[Json] = []
        for item in level:
            if isinstance(item, str):
                strings.append(item)
            elif isinstance(item, (dict, list)):
                if not room:
                    return None
                if item and isinstance(item, dict):
                    strings += item
                    below += item.values()
                elif item:
                    below += item
            elif isinstance(item, float) and not math.isfinite(item):
                return None
        if not (level := below):
            break
    if "\0" in "".join(strings):
        return None
    strings.append("")
    try:
        return "\0".join(strings).encode()
    except UnicodeEncodeError:
        return None


def map_strings(value: Json, change: Callable[[str], Json]) -> Json:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: map_strings(member, change) for key, member in value.items()}
    if isinstance(value, list):
        return [map_strings(member, change) for member in value]
    return value


def strings_in(value: Json) -> list[str]:
    strings, waiting = [], [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            strings.append(item)
        elif isinstance(item, dict):
            waiting += reversed(item.values())
        elif isinstance(item, list):
            waiting += reversed(item)
    return strings


def weight_of(value: Json) -> int:
    """Roughly how many bytes of JSON it is."""
    weight, waiting = 0, [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            weight += len(item)
        elif isinstance(item, (dict, list)):
            weight += 8 * len(item)
            waiting += item.values() if isinstance(item, dict) else item
    return weight


def as_dict(value: Json) -> Record:
    return value if isinstance(value, dict) else {}


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def as_records(value: Json) -> list[Record]:
    return [member for member in as_list(value) if isinstance(member, dict)]


def as_str(value: Json) -> str:
    return value if isinstance(value, str) else ""


def as_text(value: Json, indent: int | None = None) -> str:
    """A string as it is, nothing as "", and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, indent=indent)


def as_number(value: Json) -> int | float | None:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return float(value) if "." in value else int(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if abs(value) < 1e300 else None


def as_count(value: Json) -> int | None:
    if value is None or (type(value) is int and 0 <= value < _LARGEST_COUNT):
        return value
    number = as_number(value)
    return round(number) if number is not None and 0 <= number < _LARGEST_COUNT else None


def unpacked(value: Json) -> Json:
    """The object or list that a string holds as JSON, as tool arguments often do; otherwise the value itself."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return clean(parse(value))
        except InvalidInput:
            pass
    return value


def first_of(record: Json, *names: str) -> Json:
    """The first of these fields that holds something."""
    if isinstance(record, dict):
        for name in names:
            if (value := record.get(name)) or value == 0:
                return value
    return None


def present(**fields: Json) -> Record:
    return {name: value for name, value in fields.items() if value is not None}


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: limit * 8].split())
    is_whole = len(line) <= limit and not text[limit * 8 :].strip()
    return line if is_whole else line[: limit - 1].rstrip() + "…"
