"""Whether a job ten times the size costs at most twelve times the CPU, in flat memory.

`python -m benchmarks.scaling [--database URL] [--only WORD]`. It reads a real server's figures from Linux's /proc.
"""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import httpx

from benchmarks.harness import real_text, report, running_server
from benchmarks.long_sessions import SHAPES
from runreel import EventRecorder
from runreel.schema.values import Record, encode
from tests.running import Server

MOST_GROWTH = 12
# Flat: the larger job's peak is within this of the smaller's.
MOST_EXTRA_MB = 64
_BATCH_BYTES = 4 * 2**20
_LEAST_SECONDS = 0.3
_LINKS: dict[str, Record] = {
    "link": {},
    "hidden string": {"hiddenStrings": ["Project Heron"]},
    "clip": {"firstStep": 2},
}


class Job(NamedTuple):
    name: str
    shape: str
    # The larger of the two sizes.
    size: int
    route: str
    reader: str = "member"
    most_seconds: float | None = None


FIND = "player/find?q=nowhere+to+be+found"
JOBS = [
    *(
        Job(name, shape, 20_000, route, reader, 2)
        for name, route in (("Find", FIND), ("jsonl", "export"))
        for shape in ("commands", "coding")
        for reader in ("link", "hidden string")
    ),
    *(Job(name, "commands", 20_000, f"export?format={name}", "link", 2) for name in ("zip", "atif", "otlp")),
    *(Job("HTML", shape, 20_000, "export?format=html", most_seconds=10) for shape in ("commands", "coding")),
    Job("Session page", "commands", 20_000, "replay?limit=1", "clip"),
    *(Job(name, "coding", 200_000, f"export?format={name}") for name in ("jsonl", "zip")),
    Job("jsonl", "coding", 200_000, "export", "clip"),
    Job("Find", "coding", 200_000, FIND),
    *(Job("Resume", shape, 200_000, "messages") for shape in ("coding", "recorded")),
    Job("Compare", "loop", 5000, "/api/compare?a=loop-{size}&b=other-loop-{size}"),
    Job("Compact jsonl", "history", 1000, "export?compact=true"),
    *(Job("Last row", "deltas", 20_000, "player/pieces?rows={size}", reader) for reader in ("member", "link")),
    Job("A page of events", "stream", 100_000, "replay", "link"),
    Job("ATIF", "stream", 100_000, "export?format=atif"),
    Job("A page of events", "heavy", 300, "replay?whole=true", "link"),
    Job("Steps", "heavy", 300, "steps", "link"),
    Job("Find", "heavy", 300, FIND, "link"),
    Job("Resume", "heavy", 300, "messages"),
    *(Job(name, "heavy", 300, f"export?format={name}") for name in ("jsonl", "atif", "otlp")),
]


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    size: int


def _batches(events: Iterable[Record], session: str) -> Iterator[bytes]:
    lines, size = [], 0
    for number, event in enumerate(events):
        lines.append(encode(event | {"sessionId": session, "timestamp": 1_750_000_000_000 + number * 100}))
        size += len(lines[-1])
        if size > _BATCH_BYTES or len(lines) == 2000:
            yield b"\n".join(lines)
            lines, size = [], 0
    if lines:
        yield b"\n".join(lines)


def record(server: Server, shape: str, size: int) -> None:
    session = f"{shape}-{size}"
    if server.api.get(f"/api/session/{session}").status_code == 200:
        return
    for body in _batches(SHAPES[shape](size), session):
        reply = server.api.post("/api/events", content=body, headers={"Content-Type": "application/x-ndjson"})
        assert not reply.raise_for_status().json()["rejected"], reply.text
        # No job here uses the search index, and making it would take most of the time.
        server.sql("UPDATE sessions_app_session SET indexed_seq = last_seq RETURNING 1")
    server.wait_until_idle()


def _url(server: Server, job: Job, size: int) -> httpx.URL:
    route, session = job.route.format(size=size), f"{job.shape}-{size}"
    if job.reader == "member":
        return httpx.URL(route if route.startswith("/") else f"/api/session/{session}/{route}")
    reply = server.api.post(f"/api/session/{session}/links", json=_LINKS[job.reader])
    link = urlsplit(reply.raise_for_status().json()["url"])
    url = httpx.URL(f"/api/share/{link.path.rpartition('/')[2]}/{route}")
    return url.copy_merge_params(dict(parse_qsl(link.query)))


def _cpu_seconds(server: Server) -> float:
    user, system = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _status_mb(server: Server, name: str) -> float:
    return int(Path(f"/proc/{server.process.pid}/status").read_text().partition(f"{name}:")[2].split()[0]) / 1024


def _fetch(server: Server, url: httpx.URL) -> int:
    with server.api.stream("GET", url, timeout=600) as response:
        return sum(map(len, response.raise_for_status().iter_bytes()))


def cost_of(server: Server, url: httpx.URL) -> Cost:
    """The mean of as many requests as it takes to be measurable."""
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
    before, requests = _cpu_seconds(server), 0
    while not requests or _cpu_seconds(server) - before < _LEAST_SECONDS:
        size = _fetch(server, url)
        requests += 1
    return Cost((_cpu_seconds(server) - before) / requests, _status_mb(server, "VmHWM"), size)


def measure(server: Server, job: Job) -> None:
    sizes = (job.size // 10, job.size)
    for size in sizes:
        for shape in (job.shape, *["other-loop"] * (job.shape == "loop")):
            record(server, shape, size)
    urls = [_url(server, job, size) for size in sizes]
    # A new process, since one that has grown would hide what this job needs. Its first request loads the code.
    server.kill()
    server.start()
    # A clip's totals are worked out on its first request, and the job is each later one.
    for url in urls if job.reader == "clip" else urls[:1]:
        _fetch(server, url)
    small, large = (cost_of(server, url) for url in urls)

    name, growth = f"{job.name}: {job.shape}, {sizes[0]:,} → {sizes[1]:,}, {job.reader}", large.seconds / small.seconds
    report(name, f"{small.seconds:.3f} → {large.seconds:.3f} s ({growth:.1f}×)", "12×", growth <= MOST_GROWTH)
    is_flat = large.peak_mb - small.peak_mb <= MOST_EXTRA_MB
    memory = f"{small.peak_mb:.0f} → {large.peak_mb:.0f} MB"
    report(f"  peak memory, for a reply of {large.size / 1e6:.1f} MB", memory, f"within {MOST_EXTRA_MB} MB", is_flat)
    if job.most_seconds:
        report("  CPU", f"{large.seconds:.2f} s", f"{job.most_seconds} s", large.seconds <= job.most_seconds)


def log_bytes(calls: int) -> int:
    """Of a conversation whose system prompt changes on each call."""
    chooser, messages = random.Random(1), []
    with tempfile.TemporaryDirectory() as folder, EventRecorder("run", folder=folder) as recorder:
        for number in range(calls):
            messages.append({"role": "assistant" if number % 2 else "user", "content": real_text(chooser)})
            recorder.model_call("m", [{"role": "system", "content": f"It is {time.time_ns()}."}, *messages]).finish()
        return recorder.path.stat().st_size


def recorder_log() -> None:
    small, large = log_bytes(50), log_bytes(500)
    figure = f"{small / 1e6:.2f} → {large / 1e6:.2f} MB ({large / small:.1f}×)"
    report("Recorder's log: a changing prompt, 50 → 500 calls", figure, "12×", large <= small * MOST_GROWTH)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", default="", help="A PostgreSQL URL, in place of SQLite.")
    parser.add_argument("--only", default="", help="Only the jobs with this word in their name, shape or reader.")
    options = parser.parse_args()
    recorder_log()
    with running_server(options.database) as running:
        for each in JOBS:
            if options.only in f"{each.name} {each.shape} {each.reader}":
                measure(running, each)
