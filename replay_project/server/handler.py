"""Django's ASGI handler, with less going to and fro between threads."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from asgiref.sync import ThreadSensitiveContext, sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.db import connections
from django.http import HttpRequest, HttpResponseBase

_MOST_IDLE_THREADS = 8


class Handler(ASGIHandler):
    chunk_size = 2**20

    def __init__(self) -> None:
        super().__init__()
        self._idle_threads: list[ThreadPoolExecutor] = []

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        """Django would start a thread for each request, which would open SQLite anew with a cold cache."""
        thread = self._idle_threads.pop() if self._idle_threads else ThreadPoolExecutor(max_workers=1)
        async with ThreadSensitiveContext(executor=thread):
            await self.handle(scope, receive, send)
        if len(self._idle_threads) < _MOST_IDLE_THREADS:
            self._idle_threads.append(thread)
        else:
            thread.submit(connections.close_all)
            thread.shutdown(wait=False)

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        """The middleware and the views are all synchronous, so they run in one visit to the thread."""
        return await sync_to_async(self.get_response)(request)
