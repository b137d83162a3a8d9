"""Fifty agents that post each event alone: `python -m benchmarks.single_posts [PYTHON]`.

Given the Python of another installation, such as an earlier release, the two take turns.
"""

import random
import statistics
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.harness import cpu_seconds, report, running_server, timed
from benchmarks.load import AGENTS, BATCH, post_all, single_events
from runreel.schema.values import encode
from tests.running import Server

ROUNDS = 3
POSTS = 2000


def measure(server: Server, bodies: list[bytes]) -> tuple[float, float]:
    """Posts a second, and the server's milliseconds of CPU for each."""
    cpu, headers = cpu_seconds(server.process.pid), {"Authorization": f"Bearer {server.key}"}
    seconds = timed(partial(post_all, server.port, "/api/events", headers, bodies, AGENTS))
    cpu = cpu_seconds(server.process.pid) - cpu
    server.wait_until_idle()
    return len(bodies) / seconds, cpu / len(bodies) * 1000


def main(other_python: str = "") -> None:
    kinds = {"this checkout": Server}
    if other_python:
        kinds["the other installation"] = type("Other", (Server,), {"python": str(Path(other_python).absolute())})
    chooser, batches, rounds = random.Random(1), POSTS // BATCH, []
    with ExitStack() as running:
        servers = [running.enter_context(running_server(kind=kind)) for kind in kinds.values()]
        for first in range(0, ROUNDS * batches, batches):
            bodies = [
                encode(each) for number in range(first, first + batches) for each in single_events(chooser, number)
            ]
            rounds.append([measure(server, bodies) for server in servers])
    rates = []
    for name, figures in zip(kinds, zip(*rounds, strict=True), strict=True):
        rate, cpu = map(statistics.median, zip(*figures, strict=True))
        report(f"Single posts a second, {name}", f"{rate:,.0f} ({cpu:.2f} ms of CPU each)")
        rates.append(rate)
    if other_python:
        report("Against the other installation", f"{rates[0] / rates[1]:.2f}×", "3× 0.1.0", rates[0] >= 3 * rates[1])


if __name__ == "__main__":
    main(*sys.argv[1:])
