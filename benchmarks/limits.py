"""Single requests at and past the limits: `python -m benchmarks.limits [part of a name]`.

Each goes to a new server on SQLite, while another agent posts ten events a second.
"""

import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import httpx

from benchmarks.harness import peak_mb, real_text, report, running_server, timed
from benchmarks.load import native_batch
from runreel.schema.values import encode
from tests.running import Server

MIB = 2**20
Request = Callable[[], httpx.Response]


def empty_objects(size: int, server: Server) -> Request:
    body = b'{"sessionId":"run","type":"chat","content":"x","items":[%b{}]}' % (b"{}," * (size // 3))
    return partial(server.api.post, "/api/events", content=body)


def many_events(server: Server) -> Request:
    return partial(server.api.post, "/api/events", content=b"[%b{}]" % (b"{}," * (21 * MIB)))


def many_sessions(server: Server) -> Request:
    events = [{"sessionId": f"run-{number}", "type": "chat", "content": "Hello"} for number in range(10_000)]
    return partial(server.api.post, "/api/events", json=events)


def minified_code(server: Server) -> Request:
    chooser = random.Random(1)
    code = "".join("".join(real_text(chooser, 50_000).split()) for _ in range(300))[: 8 * MIB]
    return partial(server.api.post, "/api/events", json={"sessionId": "run", "type": "terminalUpdate", "content": code})


def blob(is_text: bool, server: Server) -> Request:
    server.api.post("/api/events", json={"sessionId": "run", "type": "chat", "content": "Hello"})
    chooser = random.Random(1)
    pieces = (real_text(chooser, MIB).encode()[:MIB] if is_text else chooser.randbytes(MIB) for _ in range(250))
    return partial(server.api.post, "/api/session/run/blobs", content=pieces)


def large_import(server: Server) -> Request:
    chooser = random.Random(1)
    events = (
        {"sessionId": "run", "type": "chat", "timestamp": 1_750_000_000_000 + at, "content": real_text(chooser, 10_000)}
        for at in range(25_000)
    )
    return partial(server.api.post, "/api/import", content=(encode(event) + b"\n" for event in events))


def long_session(server: Server) -> None:
    chooser = random.Random(1)
    for first in range(0, 2000, 20):
        events = [event for number in range(first, first + 20) for event in native_batch(chooser, number)]
        server.api.post("/api/events", json=[event | {"sessionId": "run"} for event in events]).raise_for_status()
    server.wait_until_idle()


def scrub(server: Server) -> Request:
    long_session(server)
    return partial(server.api.post, "/api/session/run/scrub", json={"text": "ValueError"})


def deletion(server: Server) -> Request:
    long_session(server)
    return partial(server.api.delete, "/api/session/run")


CASES: dict[str, Callable[[Server], Request]] = {
    "An event of 63 MiB of {}": partial(empty_objects, 63 * MIB),
    "An event of 15 MiB of {}": partial(empty_objects, 15 * MIB),
    "22 million events": many_events,
    "10,000 new sessions": many_sessions,
    "8 MiB of minified code as terminal output": minified_code,
    "A blob of 250 MiB": partial(blob, False),
    "A text blob of 250 MiB": partial(blob, True),
    "An import of 250 MiB": large_import,
    "A scrub of 200,000 events": scrub,
    "A deletion of 200,000 events": deletion,
}


@contextmanager
def another_writer(server: Server) -> Iterator[list[float]]:
    """How long each of its posts took."""
    waits: list[float] = []
    is_over = threading.Event()

    def write() -> None:
        with server.client(server.key) as api:
            post = partial(api.post, "/api/events", json={"sessionId": "other", "type": "chat", "content": "Hello"})
            while not (is_over.wait(0.1) and waits):
                waits.append(timed(lambda: post().raise_for_status()))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield waits
        assert writer.is_alive(), "The other writer was refused."
    finally:
        is_over.set()
        writer.join()


def measure(name: str) -> None:
    with running_server() as server:
        server.api.timeout = httpx.Timeout(900)
        request, replies = CASES[name](server), []
        peak_mb(server.process.pid, reset=True)
        with another_writer(server) as waits:
            seconds = timed(lambda: replies.append(request()))
        assert replies[0].is_error or b'"rejected":[{' not in replies[0].content, replies[0].text
        figure = f"{replies[0].status_code} in {seconds:.1f} s, {peak_mb(server.process.pid):,.0f} MB"
        report(name, figure, f"others wait {max(waits):.2f} s", max(waits) < 1)


if __name__ == "__main__":
    for case in CASES:
        if "".join(sys.argv[1:]) in case:
            measure(case)
