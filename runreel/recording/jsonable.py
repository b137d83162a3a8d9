"""Any Python value as strict JSON, losing as little as possible."""

import dataclasses
import json
import math
import traceback
from collections import deque
from collections.abc import Mapping, Set
from datetime import date, time
from enum import Enum
from numbers import Number
from os import PathLike
from uuid import UUID

from runreel.schema.event_types import EventType
from runreel.schema.values import MAX_DEPTH, Json, clean_text

# Python refuses to write, or read back, a decimal number of more than 4,300 digits.
_MOST_INTEGER_BITS = 14_000
_DEEPEST = MAX_DEPTH - 5
# The markers for an argument that is left out, in the SDKs of OpenAI, Anthropic, Groq, Mistral and others.
_NOT_GIVEN = frozenset(("Omit", "NotGiven", "Unset", "UnsetType"))


def jsonable(value: object) -> Json:
    """Never raises, and never consumes an iterator."""
    return _convert(value, ())


def describe_error(error: object) -> Json:
    if not isinstance(error, BaseException):
        return error
    try:
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:
        return type(error).__name__


def traceback_of(error: object) -> str | None:
    """With its causes. None unless it is an exception that was raised."""
    if not isinstance(error, BaseException) or error.__traceback__ is None:
        return None
    try:
        return "".join(traceback.format_exception(error))
    except Exception:
        return None


def _convert(value: object, parents: tuple[int, ...]) -> Json:
    if type(value) is str:
        return clean_text(value)
    if value is None or type(value) is bool:
        return value
    if type(value) is int:
        return value if value.bit_length() < _MOST_INTEGER_BITS else hex(value)
    if type(value) is float:
        return value if math.isfinite(value) else json.dumps(value)
    if type(value) is EventType:
        return str(value)
    if id(value) in parents:
        return "<circular reference>"
    if len(parents) >= _DEEPEST:
        return "<nested too deeply>"
    parents = (*parents, id(value))
    try:
        if isinstance(value, dict | Mapping):
            return {
                _key(key, parents): _convert(member, parents)
                for key, member in list(value.items())
                if type(member).__name__ not in _NOT_GIVEN
            }
        if isinstance(value, list | tuple | Set | deque):
            return [_convert(member, parents) for member in list(value)]
        return _convert(_simpler(value), parents)
    except Exception:
        return f"<unreadable {type(value).__name__}>"


def _key(key: object, parents: tuple[int, ...]) -> str:
    plain = _convert(key, parents)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _simpler(value: object) -> object:
    if type(value).__name__ in _NOT_GIVEN:
        return None
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, BaseException):
        return describe_error(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    # Looked up on the class, since mocks and proxies answer to any name.
    if hasattr(type(value), "model_dump"):
        return value.model_dump(exclude_unset=True, by_alias=True, warnings=False)  # type: ignore[attr-defined]
    if hasattr(type(value), "tolist"):
        return value.tolist()  # type: ignore[attr-defined]
    return f"{value!s}" if isinstance(value, str | Number | PathLike | UUID) else repr(value)
