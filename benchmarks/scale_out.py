"""One server and two, on PostgreSQL and Redis, with the CPU that each part spends: `python -m benchmarks.scale_out`.

It starts the services itself. A run ends when its events are searchable, so the worker's share is all there.
"""

import random
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path

from benchmarks.harness import cpu_seconds, report
from benchmarks.load import AGENTS, BATCH, CONNECTIONS, native_batch, post_all, single_events
from runreel.schema.values import encode
from tests.running import Server, eventually
from tests.services import programs
from tests.services.cluster import Cluster

BATCHES = 300
SINGLE_POSTS = 3000
_INDEXED = "SELECT coalesce(sum(indexed_seq), 0) FROM sessions_app_session"


def send(servers: Sequence[Server], key: str, bodies: Sequence[bytes], connections: int) -> None:
    def send_share(at: int) -> None:
        share, headers = bodies[at :: len(servers)], {"Authorization": f"Bearer {key}"}
        post_all(servers[at].port, "/api/events", headers, share, connections // len(servers))

    with ThreadPoolExecutor() as pool:
        list(pool.map(send_share, range(len(servers))))


def wait_until_indexed(server: Server, events: int) -> None:
    # Seldom, since each look costs PostgreSQL a new connection.
    eventually(lambda: server.sql(_INDEXED) == events or time.sleep(0.5), 900)


def measure(name: str, cluster: Cluster, servers: int, bodies: Sequence[bytes], events_a_body: int) -> None:
    used, events = cluster.servers[:servers], len(bodies) * events_a_body
    parts = {"servers": used, "worker": cluster.workers, "PostgreSQL": [cluster.postgres], "Redis": [cluster.redis]}

    def cpu() -> dict[str, float]:
        return {part: sum(cpu_seconds(each.process.pid) for each in some) for part, some in parts.items()}

    wanted, before, began = used[0].sql(_INDEXED) + events, cpu(), time.perf_counter()
    send(used, cluster.key, bodies, CONNECTIONS if events_a_body > 1 else AGENTS)
    taken = time.perf_counter() - began
    wait_until_indexed(used[0], wanted)
    searchable = time.perf_counter() - began
    spent = ", ".join(f"{part} {(seconds - before[part]) / events * 1e6:,.0f}" for part, seconds in cpu().items())
    report(
        f"{name}, {servers} server(s): events a second",
        f"{events / taken:,.0f} ({events / searchable:,.0f} searchable)",
    )
    report("  µs of CPU an event", spent)


def main() -> None:
    chooser, numbers = random.Random(1), count()
    with ExitStack() as running:
        services = [running.enter_context(kind()) for kind in (programs.Postgres, programs.Redis, programs.S3)]
        for mode in ("direct", "bus"):
            cluster = Cluster(Path(running.enter_context(tempfile.TemporaryDirectory())), *services, mode == "bus")
            running.callback(cluster.kill)
            cluster.processes.remove(cluster.workers.pop())
            cluster.mend()
            cluster.key = cluster.servers[0].new_key()
            send(cluster.servers, cluster.key, [encode(native_batch(chooser, n)) for n in islice(numbers, 8)], 2)
            wait_until_indexed(cluster.servers[0], 8 * BATCH)
            for servers in (1, 2):
                batches = [encode(native_batch(chooser, number)) for number in islice(numbers, BATCHES)]
                measure(f"Batches, {mode}", cluster, servers, batches, BATCH)
                singles = (event for number in numbers for event in single_events(chooser, number))
                measure(f"Single posts, {mode}", cluster, servers, list(map(encode, islice(singles, SINGLE_POSTS))), 1)
            cluster.kill()


if __name__ == "__main__":
    main()
