"""Stops a read whose client has gone. A thread cannot be interrupted, so the work checks as it goes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection

_is_abandoned: ContextVar[threading.Event | None] = ContextVar("is_abandoned", default=None)


class Abandoned(BaseException):
    """Not an `Exception`, so that nothing on the way up takes it for a fault."""


def stop_if_abandoned() -> None:
    """Every query calls this. So should a long loop that makes none."""
    if (event := _is_abandoned.get()) and event.is_set():
        raise Abandoned


@contextmanager
def stopping_on(event: threading.Event) -> Iterator[None]:
    token = _is_abandoned.set(event)
    try:
        stop_if_abandoned()
        with connection.execute_wrapper(_check_first):
            yield
    finally:
        _is_abandoned.reset(token)


def _check_first(execute: Callable[..., Any], *arguments: Any) -> Any:
    stop_if_abandoned()
    return execute(*arguments)
