"""Puts a recording around the actions of Playwright's classes. The objects stay Playwright's own.

A recording is written once for both of Playwright's APIs, as a generator that yields what each call returns. The sync
API has the value by then, and for the async API it is awaited here.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from runreel.recording.browser.actions import METHODS, Action

T = TypeVar("T")
Script = Generator[Any, Any, T]
# Given an action and the call that performs it. None if its page is not watched.
Recording = Callable[[Action, Callable[[], Any]], Script[Any] | None]

_APIS = ("playwright.sync_api", "playwright.async_api", "patchright.sync_api", "patchright.async_api")
_ORIGINAL = "_runreel_original"


def api_of(thing: object) -> Any:
    """The module of Playwright's that an object is from, or None."""
    return next((sys.modules[name] for name in _APIS if type(thing).__module__.startswith(name)), None)


def patch(api: Any, recording: Recording) -> None:
    for class_name, names in METHODS.items():
        owner = getattr(api, class_name)
        for name in names:
            if inspect.isfunction(method := vars(owner).get(name)) and not hasattr(method, _ORIGINAL):
                setattr(owner, name, _recorded(method, class_name, name, recording))


def unrecorded(thing: object, name: str) -> Callable[..., Any]:
    method = getattr(type(thing), name)
    return functools.partial(getattr(method, _ORIGINAL, method), thing)


def _recorded(method: Callable[..., Any], class_name: str, name: str, recording: Recording) -> Callable[..., Any]:
    signature = inspect.signature(method)

    def script_of(call: functools.partial[Any]) -> Script[Any] | None:
        try:
            given = signature.bind(*call.args, **call.keywords).arguments
        except TypeError:
            # Playwright will say what is wrong.
            return None
        return recording(Action(call.args[0], class_name, name, given), call)

    def plain(*args: Any, **kwargs: Any) -> Any:
        call = functools.partial(method, *args, **kwargs)
        return _run(script) if (script := script_of(call)) else call()

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        call = functools.partial(method, *args, **kwargs)
        return await (_run_async(script) if (script := script_of(call)) else call())

    wrapper = functools.wraps(method)(awaited if inspect.iscoroutinefunction(method) else plain)
    setattr(wrapper, _ORIGINAL, method)
    return wrapper


def _run(script: Script[T]) -> T:
    value = None
    try:
        while True:
            value = script.send(value)
    except StopIteration as end:
        return end.value


async def _run_async(script: Script[T]) -> T:
    try:
        waited = next(script)
        while True:
            try:
                value = await waited
            except BaseException as error:
                waited = script.throw(error)
            else:
                waited = script.send(value)
    except StopIteration as end:
        return end.value
