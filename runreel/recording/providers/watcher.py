"""Watches one model call's answer on its way to the agent, which gets the SDK's own objects."""

import inspect
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

from runreel.recording.faults import never_raises
from runreel.recording.jsonable import jsonable
from runreel.recording.providers.traffic import Exchange
from runreel.schema.values import as_dict

_END = object()


class AnswerWatcher:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._is_reading = self._has_whole = False

    @never_raises
    def watch(self, answer: Any) -> None:
        """Whatever the `request` of an OpenAI or Anthropic client returned."""
        if hasattr(type(answer), "__next__") or hasattr(type(answer), "__anext__"):
            self._watch_stream(answer)
        elif (response := getattr(answer, "http_response", None)) is None:
            self.take_whole(answer)
            self.finish()
        elif response.is_stream_consumed and "json" in response.headers.get("content-type", ""):
            self.take_whole(response.json())
            self.finish()
        else:
            self._watch_raw_response(answer)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around the SDK's own work, whose failure is the call's."""
        self._is_reading = True
        try:
            yield
        except BaseException as error:
            self.finish(error)
            raise
        finally:
            self._is_reading = False

    @never_raises
    def take_whole(self, answer: Any) -> None:
        """The first form counts: an SDK's `parse` adds fields that the provider did not send."""
        if not self._has_whole:
            self._has_whole = True
            self._exchange.reply.take_whole(as_dict(jsonable(answer)))

    @never_raises
    def _take_chunk(self, chunk: Any) -> None:
        self._exchange.reply.take_chunk(sent := as_dict(jsonable(chunk)))
        # google-genai raises on this chunk further up, and leaves the stream open.
        if sent.keys() == {"error"}:
            self.finish()

    def finish(self, error: object = None, is_cut_short: bool = False) -> None:
        self._exchange.finish(error, is_cut_short)

    def _watch_stream(self, stream: Any) -> None:
        is_async = hasattr(stream, "__anext__")
        stream._iterator = (self.relay_async if is_async else self.relay)(stream._iterator)
        self._finish_on_close(stream.response)

    def relay(self, chunks: Iterator[Any]) -> Iterator[Any]:
        try:
            while True:
                with self.reading():
                    chunk = next(chunks, _END)
                if chunk is _END:
                    return self.finish()
                self._take_chunk(chunk)
                yield chunk
        finally:
            self.finish(is_cut_short=True)
            getattr(chunks, "close", lambda: None)()

    async def relay_async(self, chunks: AsyncIterator[Any]) -> AsyncIterator[Any]:
        try:
            while True:
                with self.reading():
                    chunk = await anext(chunks, _END)
                if chunk is _END:
                    self.finish()
                    return
                self._take_chunk(chunk)
                yield chunk
        finally:
            self.finish(is_cut_short=True)
            if hasattr(chunks, "aclose"):
                await chunks.aclose()

    def _watch_raw_response(self, raw: Any) -> None:
        """`with_raw_response` and `with_streaming_response` give the answer only when asked to parse it."""
        parse = raw.parse

        def parse_and_watch(**options: Any) -> Any:
            raw.parse = parse
            with self.reading():
                answer = parse(**options)
            self.watch(answer)
            return answer

        async def parse_and_watch_async(**options: Any) -> Any:
            raw.parse = parse
            with self.reading():
                answer = await parse(**options)
            self.watch(answer)
            return answer

        raw.parse = parse_and_watch_async if inspect.iscoroutinefunction(parse) else parse_and_watch
        self._finish_on_close(raw.http_response)

    def _finish_on_close(self, response: Any) -> None:
        """Every way to stop early closes the response. So does reading its end, before the last chunk is out."""

        def noticing(close: Any) -> Any:
            def closing() -> Any:
                if not self._is_reading:
                    self.finish(is_cut_short=True)
                return close()

            return closing

        response.close, response.aclose = noticing(response.close), noticing(response.aclose)
