"""What a score is: a name, and a number, a boolean or a label."""

import re
from enum import StrEnum
from typing import cast

from runreel.errors import InvalidInput
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, RawEvent
from runreel.schema.hashes import event_id_hash
from runreel.schema.runlog import SESSION_INFO

Value = bool | float | str

LONGEST_NAME = LONGEST_LABEL = 200
LONGEST_COMMENT = 50_000
LONGEST_SPAN_KEY = 40
# JSON has no such numbers, so they reach here as text.
_NOT_FINITE = ("nan", "inf", "infinity")
_OUT_OF_RANGE = "A score's `value`, as a number, must be between -1e15 and 1e15."
# Whole numbers up to here are exact, and no sum of them overflows.
LARGEST_NUMBER = 10**15
# The name of what people give in the player.
THUMB = "thumbs"
_KEY = re.compile(r"score-[0-9a-f]{16}")


class ScoreKind(StrEnum):
    NUMBER = "number"
    BOOLEAN = "boolean"
    LABEL = "label"


def kind_of_value(value: Value) -> ScoreKind:
    if isinstance(value, bool):
        return ScoreKind.BOOLEAN
    return ScoreKind.LABEL if isinstance(value, str) else ScoreKind.NUMBER


def flaw_in(name: object, value: object) -> str | None:
    """Why these make no score."""
    if not (isinstance(name, str) and name.strip() and len(name) <= LONGEST_NAME):
        return f"A score's `name` must be text of 1 to {LONGEST_NAME} characters."
    if isinstance(value, str) and value.lower().lstrip("-") in _NOT_FINITE:
        return _OUT_OF_RANGE
    if isinstance(value, str):
        is_fit = value.strip() and len(value) <= LONGEST_LABEL
        return None if is_fit else f"A score's `value`, as a label, must have 1 to {LONGEST_LABEL} characters."
    if not isinstance(value, int | float):
        return "A score's `value` must be a number, a boolean or a label."
    # NaN fails this too.
    return None if abs(value) <= LARGEST_NUMBER else _OUT_OF_RANGE


def checked(name: object, value: object) -> tuple[str, Value]:
    if flaw := flaw_in(name, value):
        raise InvalidInput(flaw)
    return cast(str, name), cast(Value, value)


def is_score(event: RawEvent | EventData) -> bool:
    """One with no usable name or value is kept in the log like any other."""
    return event.get("type") == EventType.SCORE and not flaw_in(event.get("name"), event.get("value"))


def key_of(score_id: str) -> str:
    """What is stored of a score's id. It stands for itself, so that an export can be imported again."""
    return score_id if _KEY.fullmatch(score_id) else f"score-{event_id_hash(score_id) % 2**64:016x}"


def is_beside_the_run(event: EventData) -> bool:
    """Whether it only speaks about the run, and so has no part in its length, however late it comes."""
    return is_score(event) or (event["type"] == SESSION_INFO and event["seq"] > 1)
