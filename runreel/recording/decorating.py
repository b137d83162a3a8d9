"""Turns a function into one whose calls are recorded as a tool's."""

import functools
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, suppress
from typing import Any

from runreel.recording.calls import ToolRun
from runreel.schema.values import Record


def recorded(function: Callable[..., Any], start: Callable[[Record], ToolRun]) -> Callable[..., Any]:
    def plain(*args: Any, **kwargs: Any) -> Any:
        with start(_arguments(function, args, kwargs)) as call:
            call.result = result = function(*args, **kwargs)
            return result

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        with start(_arguments(function, args, kwargs)) as call:
            call.result = result = await function(*args, **kwargs)
            return result

    # A generator's reader may stop early, which is no failure of the tool.
    def iterated(*args: Any, **kwargs: Any) -> Iterator[Any]:
        with start(_arguments(function, args, kwargs)), suppress(GeneratorExit):
            return (yield from function(*args, **kwargs))

    async def iterated_async(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        with start(_arguments(function, args, kwargs)), suppress(GeneratorExit):
            async with aclosing(function(*args, **kwargs)) as items:
                async for item in items:
                    yield item

    kinds: list[tuple[Callable[[Any], bool], Callable[..., Any]]] = [
        (inspect.iscoroutinefunction, awaited),
        (inspect.isgeneratorfunction, iterated),
        (inspect.isasyncgenfunction, iterated_async),
    ]
    return functools.wraps(function)(next((wrapper for is_kind, wrapper in kinds if is_kind(function)), plain))


def _arguments(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Record) -> Record:
    """By name, as a model would have given them."""
    try:
        bound = inspect.signature(function).bind_partial(*args)
    except (TypeError, ValueError):
        return {"args": args, **kwargs}
    return {name: value for name, value in bound.arguments.items() if name not in ("self", "cls")} | kwargs
