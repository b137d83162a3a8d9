"""How the recorder reports its own faults: once each, and never by raising into the agent."""

import functools
import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from runreel.recording.jsonable import describe_error, jsonable
from runreel.redaction import redactor_for

P = ParamSpec("P")
R = TypeVar("R")

logger = logging.getLogger("runreel")
_MOST_WARNINGS = 1000
_warned_about: set[object] = set()


def warn_once(topic: object, message: str) -> None:
    if topic not in _warned_about and len(_warned_about) < _MOST_WARNINGS:
        _warned_about.add(topic)
        logger.warning("Runreel: %s", redactor_for().text(jsonable(message)))


def never_raises(function: Callable[P, R]) -> Callable[P, R | None]:
    @functools.wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R | None:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            warn_once((function, type(error)), f"An event was not recorded. {describe_error(error)}")
            return None

    return guarded
