"""Prints the Python names, commands and settings of the Runreel that this interpreter has installed.

Its arguments are a running server's address, a key for it, and one of its sessions.
"""

import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any
from unittest.mock import patch

import click
from click.testing import CliRunner

import runreel

# No underscore hides these, but no doc names them.
_INTERNAL = ("after_fork", "is_open")
_SETTING = re.compile(r"(RUNREEL|LANGFUSE)_\w+|DATABASE_URL|REDIS_URL")
_PLAIN = (str, int, float, tuple)


def parameters(owner: str, function: Callable[..., Any]) -> Iterator[str]:
    listed = list(inspect.signature(function).parameters.values())
    takes_fields = any(parameter.kind is parameter.VAR_KEYWORD for parameter in listed)
    for position, parameter in enumerate(listed, 1):
        kind, name = parameter.kind, parameter.name
        if kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{owner} takes any {'keyword' if kind is parameter.VAR_KEYWORD else 'number of arguments'}"
            continue
        if kind is not parameter.KEYWORD_ONLY:
            yield f"{owner} takes argument {position}"
        if kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{owner} takes {name} as argument {position}"
        if kind is not parameter.POSITIONAL_ONLY:
            yield f"{owner} takes {name}="
        elif takes_fields:
            yield f"{owner} leaves {name}= free for a field"
        known_as = name if kind is parameter.KEYWORD_ONLY else f"argument {position}"
        if parameter.default is parameter.empty:
            yield f"{owner} requires {known_as}"
        elif isinstance(parameter.default, _PLAIN):
            yield f"{owner} defaults {name} to {parameter.default!r}"


def members(owner: str, instance: object) -> Iterator[str]:
    if hasattr(instance, "__enter__") and hasattr(instance, "__exit__"):
        yield f"{owner} is a context manager"
    for name in dir(instance):
        if not name.startswith("_") and name not in _INTERNAL:
            yield f"{owner}.{name}"
            if inspect.isroutine(member := getattr(instance, name)):
                yield from parameters(f"{owner}.{name}", member)


def python_names() -> Iterator[str]:
    named = ["runreel.redaction.Policy", "runreel.archive.VERSION", "runreel.__version__"]
    for path in [*(f"runreel.{name}" for name in runreel.__all__), *named, "replay_project.asgi.application"]:
        module, _, name = path.rpartition(".")
        try:
            value = getattr(import_module(module), name)
        except (ImportError, AttributeError):
            continue
        yield f"python {path}"
        if inspect.isclass(value) or inspect.isfunction(value):
            yield from parameters(f"python {path}", value)
        if inspect.isclass(value):
            # A class that cannot be made without arguments loses its members, which the test then names.
            with suppress(TypeError):
                yield from members(f"python {path}", value())
    recorder = runreel.EventRecorder()
    for name, arguments in {"tool": ["a"], "model_call": ["a"], "streamed_message": [], "subagent": ["a"]}.items():
        with suppress(AttributeError, TypeError), getattr(recorder, name)(*arguments) as call:
            yield from members(f"python runreel.EventRecorder.{name}()", call)


def commands(owner: str, command: click.Command) -> Iterator[str]:
    yield owner
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for parameter in command.params:
        is_option = isinstance(parameter, click.Option)
        names = (
            parameter.opts + parameter.secondary_opts if is_option else [f"argument {arguments.index(parameter) + 1}"]
        )
        for name in names:
            yield f"{owner} {name}"
            if is_option:
                yield f"{owner} {name} {'is a flag' if parameter.is_flag else 'takes a value'}"
            if parameter.multiple or parameter.nargs == -1:
                yield f"{owner} {name} repeats"
            yield from (f"{owner} {name} may be {choice}" for choice in getattr(parameter.type, "choices", ()))
            if parameter.default and isinstance(parameter.default, _PLAIN):
                yield f"{owner} {name} defaults to {parameter.default}"
        if parameter.required:
            yield f"{owner} requires {names[0]}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(f"{owner} {name}", command.get_command(context, name))


def settings(main: click.Command, url: str, key: str, session: str) -> Iterator[str]:
    """The variables that are looked up, with those features switched on that have settings of their own."""
    looked_up = set()
    look_up = type(os.environ).__getitem__

    def noting(environment: Any, name: str) -> str:
        # Going through the whole environment is not looking a setting up.
        if sys._getframe(1).f_code.co_name not in ("__iter__", "copy"):
            looked_up.add(name)
        return look_up(environment, name)

    features = {"RUNREEL_PUBLIC_URL": "https://localhost", "RUNREEL_S3_BUCKET": "a", "RUNREEL_S3_ENDPOINT_URL": url}
    # Reading the settings connects to nothing.
    features["DATABASE_URL"] = url.replace("http", "postgres") + "/a"
    # The server stands in for Langfuse, and refuses the trace.
    langfuse = {"LANGFUSE_HOST": url, "LANGFUSE_PUBLIC_KEY": "a", "LANGFUSE_SECRET_KEY": "b"}
    with patch.dict(os.environ, features | langfuse), patch.object(type(os.environ), "__getitem__", noting):
        import_module("replay_project.settings")
        runreel.EventRecorder().close()
        os.environ["RUNREEL_API_KEY"] = key
        CliRunner().invoke(main, ["export", session, "--langfuse", "--url", url])
    yield "python replay_project.settings"
    yield from (f"setting {name}" for name in looked_up if _SETTING.fullmatch(name))


if __name__ == "__main__":
    main = entry_points(group="console_scripts")["runreel"].load()
    # Settings come first, since a module reads them only when it is first imported.
    print(*settings(main, *sys.argv[1:]), *python_names(), *commands("command runreel", main), sep="\n")
