"""Runreel beside MLflow, turn about in one run: `python -m benchmarks.peers PATH/TO/mlflow`."""

import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx

from benchmarks.harness import database_bytes, report, resident_mb, running_server, timed
from benchmarks.load import BATCH, post_all, trace_request
from tests.running import Server, eventually, free_port

ROUNDS = 5
STARTS = 3
TRACES = 60
LONG_TRACE = 5000
_PROTOBUF = {"Content-Type": "application/x-protobuf"}
_SETTLE_SECONDS = 20


class Runreel:
    def __init__(self, server: Server) -> None:
        self.server, self.database = server, server.folder / "data/runreel.db"

    def store(self, bodies: list[bytes]) -> None:
        post_all(self.server.port, "/v1/traces", _PROTOBUF | {"Authorization": f"Bearer {self.server.key}"}, bodies)

    def read(self, trace_id: bytes) -> int:
        spans, url = set(), f"/api/session/{trace_id.hex()}/replay?limit=5000"
        while url:
            page = self.server.api.get(url).json()
            spans.update(event["spanId"] for event in page["events"])
            url = page["next"]
        return len(spans)


class MLflow:
    def __init__(self, port: int, folder: Path, pid: int) -> None:
        self.port, self.database, self.pid = port, folder / "mlflow.db", pid

    def is_up(self) -> bool:
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{self.port}/health").is_success
        return False

    def store(self, bodies: list[bytes]) -> None:
        post_all(self.port, "/v1/traces", _PROTOBUF | {"x-mlflow-experiment-id": "0"}, bodies)

    def read(self, trace_id: bytes) -> int:
        url = f"http://127.0.0.1:{self.port}/api/3.0/mlflow/traces/get"
        reply = httpx.get(url, params={"trace_id": f"tr-{trace_id.hex()}", "allow_partial": True}, timeout=300)
        return len(reply.json()["trace"]["spans"])


@contextmanager
def running_mlflow(program: str, *options: str, **settings: str) -> Iterator[MLflow]:
    port = free_port()
    environment = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""} | settings
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "server", "--host", "127.0.0.1", "--port", str(port), *options]
        command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=environment, cwd=folder, start_new_session=True, **quiet) as process:
            try:
                mlflow = MLflow(port, Path(folder), process.pid)
                eventually(mlflow.is_up, 180)
                yield mlflow
            finally:
                os.killpg(process.pid, signal.SIGKILL)


def compare(
    name: str, ours: float, theirs: float, unit: str, target: str, at_least: float = 0, at_most: float = 1e9
) -> None:
    ratio = ours / theirs
    report(name, f"{ours:,.2f} / {theirs:,.2f} {unit} ({ratio:.3g}×)", target, at_least <= ratio <= at_most)


def our_first_start() -> tuple[float, float]:
    """The seconds to start on an empty folder, and then the megabytes at rest."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, DATABASE_URL="")
        try:
            seconds = timed(server.start)
            time.sleep(_SETTLE_SECONDS / 4)
            return seconds, resident_mb(server.process.pid)
        finally:
            server.kill()


def their_first_start(program: str) -> tuple[float, float]:
    start = time.perf_counter()
    # At its lightest: its job runners would add 2 GB.
    with running_mlflow(program, "--workers", "1", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as mlflow:
        seconds = time.perf_counter() - start
        time.sleep(_SETTLE_SECONDS / 4)
        return seconds, resident_mb(mlflow.pid)


def first_start(program: str) -> None:
    rounds = [(*our_first_start(), *their_first_start(program)) for _ in range(STARTS)]
    ours, our_memory, theirs, their_memory = map(statistics.median, zip(*rounds, strict=True))
    compare("First start, Runreel / one-worker MLflow", ours, theirs, "s", "a half", at_most=1 / 2)
    compare("Idle memory", our_memory, their_memory, "MB", "a half", at_most=1 / 2)


def traces(ours: Runreel, theirs: MLflow) -> None:
    chooser, peers = random.Random(1), (ours, theirs)
    warm_up = [trace_request(chooser, chooser.randbytes(16)) for _ in range(8)]
    rates: dict[object, list[float]] = {peer: [] for peer in peers}
    searchable = []
    for peer in peers:
        peer.store(warm_up)
    ours.server.wait_until_idle()
    sizes = [database_bytes(peer.database) for peer in peers]
    for _ in range(ROUNDS):
        ids = [chooser.randbytes(16) for _ in range(TRACES)]
        bodies = [trace_request(chooser, trace_id) for trace_id in ids]
        for peer in peers:
            start = time.perf_counter()
            peer.store(bodies)
            assert peer.read(ids[-1]) == BATCH
            rates[peer].append(TRACES * BATCH / (time.perf_counter() - start))
            if peer is ours:
                ours.server.wait_until_indexed()
                searchable.append(TRACES * BATCH / (time.perf_counter() - start))
                ours.server.wait_until_idle()
    readable, their_rate = map(statistics.median, rates.values())
    compare(
        "OTLP spans searchable a second, Runreel / MLflow",
        statistics.median(searchable),
        their_rate,
        "",
        "3×",
        at_least=3,
    )
    report("OTLP spans readable a second, Runreel", f"{readable:,.0f} ({readable / their_rate:.3g}×)")
    grown = [
        (database_bytes(peer.database) - size) / (ROUNDS * TRACES * BATCH * 1000)
        for peer, size in zip(peers, sizes, strict=True)
    ]
    compare("Disk a span, search index included", *grown, "KB", "0.5×", at_most=0.5)


def long_trace(ours: Runreel, theirs: MLflow) -> None:
    chooser = random.Random(2)
    trace_id = chooser.randbytes(16)
    bodies = [trace_request(chooser, trace_id, first) for first in range(0, LONG_TRACE, BATCH)]
    for peer in (ours, theirs):
        for body in bodies:
            peer.store([body])
        ours.server.wait_until_idle()
        assert peer.read(trace_id) == LONG_TRACE
    rounds = [[timed(partial(peer.read, trace_id)) for peer in (ours, theirs)] for _ in range(ROUNDS)]
    seconds = map(statistics.median, zip(*rounds, strict=True))
    compare("Reading back a 5,000-span trace", *seconds, "s", "a fifteenth", at_most=1 / 15)


def main() -> None:
    program = str(Path(sys.argv[1]).absolute())
    first_start(program)
    with running_mlflow(program) as mlflow, running_server() as server:
        # Its other workers are still starting when the first one answers.
        time.sleep(_SETTLE_SECONDS)
        traces(Runreel(server), mlflow)
        long_trace(Runreel(server), mlflow)


if __name__ == "__main__":
    main()
