"""Times the tools that Anthropic's `tool_runner` runs. The traffic has no time for each, nor a last turn's results."""

import functools
import inspect
import time
from collections.abc import Callable
from typing import Any

from runreel.messages.tools import read_result
from runreel.recording.faults import never_raises
from runreel.recording.jsonable import jsonable
from runreel.recording.providers.traffic import Traffic
from runreel.schema.values import as_dict


def watch_tool_runners(client: Any, traffic: Traffic) -> None:
    messages = getattr(getattr(client, "beta", None), "messages", None)
    if messages is None or not hasattr(type(messages), "tool_runner"):
        return
    make = type(messages).tool_runner.__get__(messages)

    @functools.wraps(make)
    def tool_runner(*args: Any, **kwargs: Any) -> Any:
        runner = make(*args, **kwargs)
        for name in ("_run_tool", "_run_toolset_member"):
            if hasattr(runner, name):
                setattr(runner, name, _timed(getattr(runner, name), traffic))
        return runner

    messages.tool_runner = tool_runner


def _timed(run: Callable[..., Any], traffic: Traffic) -> Callable[..., Any]:
    def begin() -> Callable[[Any], Any]:
        since, began = traffic.recorder.narration.now(), time.perf_counter()

        @never_raises
        def end(block: Any) -> None:
            traffic.steps.take_timed(read_result(as_dict(jsonable(block))), time.perf_counter() - began, since)

        return end

    def timed(*args: Any, **kwargs: Any) -> Any:
        end = begin()
        end(block := run(*args, **kwargs))
        return block

    async def timed_async(*args: Any, **kwargs: Any) -> Any:
        end = begin()
        end(block := await run(*args, **kwargs))
        return block

    return timed_async if inspect.iscoroutinefunction(run) else timed
