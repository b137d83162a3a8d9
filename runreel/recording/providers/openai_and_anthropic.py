"""Hooks into an OpenAI or Anthropic client's `request`, which `create`, `parse` and `stream` all go through."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from runreel.messages.replies import reply_type_for
from runreel.recording.faults import never_raises
from runreel.recording.jsonable import jsonable
from runreel.recording.providers.provider_names import provider_of
from runreel.recording.providers.tool_runners import watch_tool_runners
from runreel.recording.providers.traffic import Exchange, Traffic
from runreel.recording.providers.watcher import AnswerWatcher
from runreel.schema.values import Json, as_dict, as_text, clean, parse

_EARLIER_RESPONSE = re.compile(r"/responses/([^/?]+)(?:/cancel)?(?:\?.*)?")
_sending: ContextVar["_Sending | None"] = ContextVar("runreel_sending", default=None)


def is_client(client: Any) -> bool:
    return all(hasattr(type(client), name) for name in ("request", "_build_request", "copy", "with_options"))


def instrument(client: Any, traffic: Traffic) -> None:
    request, build, copy = (
        getattr(type(client), name).__get__(client) for name in ("request", "_build_request", "copy")
    )

    def recorded_request(cast_to: Any, options: Any, *args: Any, **kwargs: Any) -> Any:
        with _Sending(client, options, traffic).watching() as watch:
            return watch(request(cast_to, options, *args, **kwargs))

    async def recorded_async_request(cast_to: Any, options: Any, *args: Any, **kwargs: Any) -> Any:
        with _Sending(client, options, traffic).watching() as watch:
            return watch(await request(cast_to, options, *args, **kwargs))

    def recorded_build(*args: Any, **kwargs: Any) -> Any:
        built = build(*args, **kwargs)
        if sending := _sending.get():
            sending.begin(built)
        return built

    def recorded_copy(*args: Any, **kwargs: Any) -> Any:
        never_raises(instrument)(duplicate := copy(*args, **kwargs), traffic)
        return duplicate

    client.request = recorded_async_request if inspect.iscoroutinefunction(request) else recorded_request
    client._build_request = recorded_build
    client.copy = client.with_options = recorded_copy
    if hasattr(type(client), "messages"):
        watch_tool_runners(client, traffic)


class _Sending:
    """One request, with its retries."""

    def __init__(self, client: Any, options: Any, traffic: Traffic) -> None:
        self._client, self._options, self._traffic = client, options, traffic
        self._watcher: AnswerWatcher | None = None
        self._reply_type = reply_type_for(options.url) if options.method.lower() == "post" else None
        # Bedrock and Vertex move it from the body to the path.
        self._model = as_dict(options.json_data).get("model")
        if (earlier := _EARLIER_RESPONSE.fullmatch(options.url)) and options.method.lower() != "delete":
            exchange = traffic.in_background.get(earlier[1])
            self._watcher = AnswerWatcher(exchange) if exchange else None
        if self._reply_type and callable(options.post_parser):
            options.post_parser = self._taking_before(options.post_parser)

    @contextmanager
    def watching(self) -> Iterator[Callable[[Any], Any]]:
        outer = _sending.set(self)
        try:
            yield self._watch
        except BaseException as error:
            # It may have failed before it was built, as for want of credentials.
            self.begin(None)
            if self._watcher:
                self._watcher.finish(error)
            raise
        finally:
            _sending.reset(outer)

    @never_raises
    def begin(self, built: Any) -> None:
        if self._reply_type and not self._watcher:
            request = self._reply_type.read_request(as_dict(self._body(built)))
            request = request._replace(model=request.model or as_text(jsonable(self._model)))
            self._watcher = AnswerWatcher(Exchange(self._traffic, self._reply_type, request, provider_of(self._client)))

    def _body(self, built: Any) -> Json:
        """Only the bytes sent have `extra_body` merged in, markers left out, and generators and files read."""
        if built is not None:
            return clean(parse(built.content))
        return as_dict(jsonable(self._options.json_data)) | as_dict(jsonable(self._options.extra_json))

    def _taking_before(self, parser: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """`parse` raises if a reply does not fit its schema, and that reply has been paid for."""

        def take_and_parse(answer: Any) -> Any:
            if self._watcher:
                self._watcher.take_whole(answer)
            return parser(answer)

        return take_and_parse

    def _watch(self, answer: Any) -> Any:
        # Middleware can answer with no request.
        self.begin(None)
        if self._watcher:
            self._watcher.watch(answer)
        return answer
