"""Hooks into the transport that a google-genai client's models, chats and their async forms share."""

from typing import Any

from runreel.messages.replies import GeminiContent, reply_type_for
from runreel.recording.faults import never_raises
from runreel.recording.jsonable import jsonable
from runreel.recording.providers.traffic import Exchange, Traffic
from runreel.recording.providers.watcher import AnswerWatcher
from runreel.schema.values import as_dict, unpacked

_HOOKED = ("_build_request", "_request", "_async_request")


def is_client(client: Any) -> bool:
    return all(hasattr(type(getattr(client, "_api_client", None)), name) for name in _HOOKED)


def instrument(client: Any, traffic: Traffic) -> None:
    transport = client._api_client
    build, send, send_async = (getattr(type(transport), name).__get__(transport) for name in _HOOKED)
    provider = "gcp.vertex_ai" if transport.vertexai else "gcp.gemini"

    def recorded_build(http_method: str, path: str, *args: Any, **kwargs: Any) -> Any:
        request = build(http_method, path, *args, **kwargs)
        # A custom base URL can take the place of the whole path, which alone names the model.
        request.runreel_path = path
        return request

    def recorded_send(http_request: Any, *args: Any, **kwargs: Any) -> Any:
        if (watcher := _begin(http_request, traffic, provider)) is None:
            return send(http_request, *args, **kwargs)
        with watcher.reading():
            response = send(http_request, *args, **kwargs)
        _watch(response, watcher)
        return response

    async def recorded_send_async(http_request: Any, *args: Any, **kwargs: Any) -> Any:
        if (watcher := _begin(http_request, traffic, provider)) is None:
            return await send_async(http_request, *args, **kwargs)
        with watcher.reading():
            response = await send_async(http_request, *args, **kwargs)
        _watch(response, watcher)
        return response

    transport._build_request, transport._request = recorded_build, recorded_send
    transport._async_request = recorded_send_async


@never_raises
def _begin(http_request: Any, traffic: Traffic, provider: str) -> AnswerWatcher | None:
    path = getattr(http_request, "runreel_path", "")
    if reply_type_for(path) is not GeminiContent:
        return None
    request = GeminiContent.read_request(as_dict(jsonable(http_request.data)))
    request = request._replace(model=GeminiContent.model_in(path))
    return AnswerWatcher(Exchange(traffic, GeminiContent, request, provider))


@never_raises
def _watch(response: Any, watcher: AnswerWatcher) -> None:
    if isinstance(response.response_stream, list):
        watcher.take_whole(unpacked(next(iter(response.response_stream), None)))
        watcher.finish()
        return
    segments, async_segments = response.segments, response.async_segments
    response.segments = lambda: watcher.relay(segments())
    response.async_segments = lambda: watcher.relay_async(async_segments())
