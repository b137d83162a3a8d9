"""What each change to a library's behaviour gains: `python -m benchmarks.patches`.

Two servers take the same work turn about, one of them with the change undone.
"""

import random
import statistics
import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import IO, Any
from unittest.mock import patch

from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.base import BaseHandler

from benchmarks.harness import report, running_server, timed
from benchmarks.load import native_batch, post_all
from runreel.schema.values import encode
from tests.running import Server

ROUNDS = 5
Work = Callable[[], object]


def single_posts(server: Server) -> Work:
    body = encode({"sessionId": "run", "type": "chat", "content": "Hello"})
    return partial(post_all, server.port, "/api/events", {"Authorization": f"Bearer {server.key}"}, [body] * 200)


def seeks_in_a_long_session(server: Server) -> Work:
    chooser = random.Random(1)
    for number in range(500):
        server.api.post("/api/events", json=[event | {"sessionId": "run"} for event in native_batch(chooser, number)])
    seeks = [f"/api/session/run/player/pieces?rows={seq}&panels={seq}" for seq in range(1000, 50_000, 5000)]
    return lambda: list(map(server.api.get, seeks))


async def _body_for_django(handler: Any, receive: Any) -> IO[bytes]:
    await receive()
    return _body.get()


async def _as_django_does(handler: Any, scope: Any, receive: Any, send: Any) -> None:
    _body.set(scope["runreel.body"])
    scope["runreel.body"].seek(0)
    await ASGIHandler.__call__(handler, scope, receive, send)


_body: ContextVar[IO[bytes]] = ContextVar("body")
_DJANGOS_OWN = {
    "load_middleware": BaseHandler.load_middleware,
    "__call__": _as_django_does,
    "read_body": _body_for_django,
}
# By name: the work that it speeds up, and what to change to undo it.
PATCHES: dict[str, tuple[Callable[[Server], Work], str, dict[str, Any]]] = {
    "One visit to a lasting thread": (single_posts, "replay_project.server.handler.Handler", _DJANGOS_OWN),
    "Planner statistics": (seeks_in_a_long_session, "events_app.db.planner_statistics", {"_MODELS": ()}),
}


def serve_without(name: str) -> None:
    from replay_project.commands import installation
    from runreel.cli import main

    installation.set_up_django()
    _, target, changes = PATCHES[name]
    patch.multiple(target, **changes).start()
    main(sys.argv[3:])


def measure(name: str) -> None:
    undone = type("Undone", (Server,), {"module": ("-m", "benchmarks.patches", "--without", name)})
    settings = {"RUNREEL_UPKEEP": "false", "PYTHONPATH": str(Path(__file__).parents[1])}
    with running_server(**settings) as patched, running_server(kind=undone, **settings) as plain:
        works = [PATCHES[name][0](server) for server in (patched, plain)]
        rounds = [[timed(work) for work in works] for _ in range(ROUNDS + 1)][1:]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    report(f"{name}: with / without", f"{ours * 1000:,.0f} / {theirs * 1000:,.0f} ms ({theirs / ours:.2f}×)")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--without"]:
        serve_without(sys.argv[2])
    else:
        for patch_name in PATCHES:
            measure(patch_name)
