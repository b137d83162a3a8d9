"""More posts than the server can take: `python -m benchmarks.overload [DATABASE_URL]`.

Each post has a connection of its own, and its client gives up after ten seconds. The server may open 1,024 files.
"""

import asyncio
import resource
import sys
import time
from collections import Counter

from benchmarks.harness import peak_mb, percentile, report, running_server
from runreel.schema.values import encode
from tests.running import Server

SECONDS = 20
PATIENCE = 10
Answer = tuple[str, float]


async def post(server: Server, number: int) -> Answer:
    body = encode({"sessionId": f"run-{number % 20}", "type": "chat", "content": f"Message {number}"})
    head = f"POST /api/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.key}\r\n"
    began, writer = time.monotonic(), None
    try:
        async with asyncio.timeout(PATIENCE):
            reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            reply = await reader.readuntil(b"\r\n\r\n")
        status = reply[9:12].decode() if reply[9:12] != b"503" or b"Retry-After" in reply else "503 alone"
    except (OSError, asyncio.IncompleteReadError):
        status = "no answer"
    finally:
        if writer:
            writer.close()
    return status, time.monotonic() - began


async def offer(server: Server, rate: int, seconds: int) -> tuple[list[Answer], float]:
    """The answers, and how many posts a second were taken."""
    began, posts = time.monotonic(), []
    for number in range(rate * seconds):
        await asyncio.sleep(began + number / rate - time.monotonic())
        posts.append(asyncio.create_task(post(server, number)))
    answers = await asyncio.gather(*posts)
    return answers, sum(status == "200" for status, _ in answers) / (time.monotonic() - began)


def main(database_url: str = "") -> None:
    with running_server(database_url, limits={resource.RLIMIT_NOFILE: 1024}) as server:
        best = max(asyncio.run(offer(server, rate, 5))[1] for rate in (120, 160, 200, 250, 300, 350))
        report("Best rate of single posts", f"{best:,.0f} a second")
        answers, taken = asyncio.run(offer(server, 600, SECONDS))
        statuses = Counter(status for status, _ in answers)
        report(
            "Offered 600 a second: answers", str(dict(statuses)), "all 200 or 503", statuses.keys() <= {"200", "503"}
        )
        report("  taken", f"{taken:,.0f} a second ({taken / best:.0%})", "80% of the best", taken >= 0.8 * best)
        for status in sorted(statuses):
            waits = [wait for each, wait in answers if each == status] * 2
            report(f"  wait for a {status}, p99", f"{percentile(waits, 99) * 1000:,.0f} ms")
        peak = peak_mb(server.process.pid)
        report("  peak memory", f"{peak:,.0f} MB", "under 600 MB", peak < 600)
        after, _ = asyncio.run(offer(server, 50, 2))
        slowest = max(wait for _, wait in after)
        is_well = all(status == "200" for status, _ in after) and slowest < 1
        report("  slowest of the posts that follow", f"{slowest * 1000:,.0f} ms", "all taken, within 1 s", is_well)


if __name__ == "__main__":
    main(*sys.argv[1:])
