"""From a POST to its viewers' sockets: `python -m benchmarks.live`."""

import asyncio
import json
import random
import statistics
import time

from websockets.asyncio.client import ClientConnection, connect

from benchmarks.harness import percentile, real_text, report, running_server
from tests.running import Server

EVENTS = 150


async def arrival(socket: ClientConnection, seq: int) -> float:
    while json.loads(await socket.recv())["lastSeq"] < seq:
        pass
    return time.perf_counter()


async def delays_ms(server: Server, viewers: int) -> list[float]:
    chooser, session = random.Random(1), f"watched-by-{viewers}"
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


def main() -> None:
    with running_server() as server:
        for viewers, target in ((1, 50), (200, 250)):
            delays = asyncio.run(delays_ms(server, viewers))
            figure = f"{percentile(delays, 99):.0f} ms ({statistics.median(delays):.0f} ms)"
            report(
                f"POST to viewer, p99 (median), {viewers} watching",
                figure,
                f"{target} ms",
                percentile(delays, 99) <= target,
            )


if __name__ == "__main__":
    main()
