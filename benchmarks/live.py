"""From a POST to its viewers' sockets: `python -m benchmarks.live`."""

import asyncio
import json
import random
import statistics
import time
import uuid
from functools import partial

from websockets.asyncio.client import ClientConnection, connect

from benchmarks.harness import percentile, real_text, report, running_server
from tests.running import Server

EVENTS = 150


async def arrival(socket: ClientConnection, seq: int) -> float:
    while json.loads(await socket.recv())["lastSeq"] < seq:
        pass
    return time.perf_counter()


async def delays_ms(server: Server, viewers: int) -> list[float]:
    chooser, session = random.Random(1), str(uuid.uuid4())
    server.api.post("/api/sessions", json={"sessionId": session})
    url, headers = f"ws://127.0.0.1:{server.port}/ws/session/{session}", {"Authorization": f"Bearer {server.key}"}
    sockets = [await connect(url, additional_headers=headers, proxy=None) for _ in range(viewers)]
    delays = []
    for seq in range(1, EVENTS + 1):
        event = {"sessionId": session, "type": "chat", "content": real_text(chooser)}
        await asyncio.sleep(0.05)
        sent = time.perf_counter()
        posted = asyncio.to_thread(server.api.post, "/api/events", json=event)
        _, *arrivals = await asyncio.gather(posted, *(arrival(socket, seq) for socket in sockets))
        delays += [(moment - sent) * 1000 for moment in arrivals]
    await asyncio.gather(*(socket.close() for socket in sockets))
    return delays


async def beside_an_idle_clip(server: Server) -> list[float]:
    step = {"sessionId": "long", "type": "toolUsed", "tool": "terminal", "status": "success", "result": "Done"}
    server.api.post("/api/events", json=[step | {"actionId": str(number)} for number in range(10_000)])
    server.wait_until_idle()
    link = server.api.post("/api/session/long/links", json={"firstStep": 1, "lastStep": 10_000}).json()["url"]
    address = link.replace("http", "ws", 1).replace("/share/", "/ws/share/")
    async with connect(f"{address}&view=player&after=10000", proxy=None):
        return await delays_ms(server, 1)


def main() -> None:
    with running_server() as server:
        for name, target, watch in (
            ("1 watching", 50, partial(delays_ms, viewers=1)),
            ("200 watching", 250, partial(delays_ms, viewers=200)),
            ("beside an idle clip", 50, beside_an_idle_clip),
        ):
            delays = asyncio.run(watch(server))
            figure = f"{percentile(delays, 99):.0f} ms ({statistics.median(delays):.0f} ms)"
            report(
                f"POST to viewer, p99 (median), {name}",
                figure,
                f"{target} ms",
                percentile(delays, 99) <= target,
            )


if __name__ == "__main__":
    main()
