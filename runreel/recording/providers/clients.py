"""Hooks into an SDK client's `request`, which `create`, `parse`, `stream` and their beta forms all go through."""

import inspect
from collections.abc import Callable
from typing import Any

from runreel.messages.replies import reply_type_for
from runreel.recording.base_recorder import BaseRecorder
from runreel.recording.faults import never_raises, warn_once
from runreel.recording.jsonable import jsonable
from runreel.recording.providers.watcher import AnswerWatcher
from runreel.schema.values import as_dict, as_text


@never_raises
def instrument(client: Any, recorder: BaseRecorder) -> None:
    """Wrapping a client again moves it to the new recorder."""
    if not all(hasattr(type(client), name) for name in ("request", "copy", "with_options")):
        warn_once(type(client), f"{type(client).__name__} is not an OpenAI or Anthropic client, so it is not recorded.")
        return
    request, copy = type(client).request.__get__(client), type(client).copy.__get__(client)

    def recorded_copy(*args: Any, **kwargs: Any) -> Any:
        instrument(duplicate := copy(*args, **kwargs), recorder)
        return duplicate

    client.request = (_recorded_async if inspect.iscoroutinefunction(request) else _recorded)(request, recorder)
    client.copy = client.with_options = recorded_copy


def _recorded(request: Callable[..., Any], recorder: BaseRecorder) -> Callable[..., Any]:
    def recorded_request(cast_to: Any, options: Any, *args: Any, **kwargs: Any) -> Any:
        if (watcher := _begin(options, recorder)) is None:
            return request(cast_to, options, *args, **kwargs)
        with watcher.reading():
            answer = request(cast_to, options, *args, **kwargs)
        watcher.watch(answer)
        return answer

    return recorded_request


def _recorded_async(request: Callable[..., Any], recorder: BaseRecorder) -> Callable[..., Any]:
    async def recorded_request(cast_to: Any, options: Any, *args: Any, **kwargs: Any) -> Any:
        if (watcher := _begin(options, recorder)) is None:
            return await request(cast_to, options, *args, **kwargs)
        with watcher.reading():
            answer = await request(cast_to, options, *args, **kwargs)
        watcher.watch(answer)
        return answer

    return recorded_request


@never_raises
def _begin(options: Any, recorder: BaseRecorder) -> AnswerWatcher | None:
    reply_type = reply_type_for(options.url)
    if reply_type is None or options.method.lower() != "post":
        return None
    request = as_dict(jsonable(options.json_data))
    return AnswerWatcher(
        recorder.model_call(as_text(request.get("model")), reply_type.messages_in(request)), reply_type()
    )
