"""What the benchmarks share: a real server in a scratch folder, and real text to send it."""

import mmap
import os
import random
import sqlite3
import statistics
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from tests.running import Server


@contextmanager
def running_server(
    database_url: str = "", kind: type[Server] = Server, limits: dict[int, int] | None = None, **environment: str
) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="runreel-bench-") as folder:
        server = kind(folder, DATABASE_URL=database_url, **environment).start(limits=limits)
        try:
            server.key = server.new_key()
            with server.client(server.key) as server.api:
                yield server
        finally:
            server.kill()


@cache
def _source_text() -> str:
    """Python's own library: prose and code in about the mix that a coding agent handles."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return "".join(file.read_text("utf-8") for file in files)


def real_text(chooser: random.Random, length: int = 1000) -> str:
    start = chooser.randrange(len(_source_text()) - length)
    return _source_text()[start : start + length]


def processes_of(root: int) -> list[int]:
    children = (
        int(child) for task in Path(f"/proc/{root}/task").iterdir() for child in (task / "children").read_text().split()
    )
    return [root, *(descendant for child in children for descendant in processes_of(child))]


def resident_mb(root: int) -> float:
    """The resident memory of a process and its descendants, on Linux."""
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in processes_of(root))
    return pages * mmap.PAGESIZE / 2**20


def cpu_seconds(root: int) -> float:
    """The CPU time of a process and its descendants, those that have ended too, on Linux."""
    try:
        stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in processes_of(root)]
    except (FileNotFoundError, ProcessLookupError):
        if not Path(f"/proc/{root}").exists():
            raise
        # One ended while it was being counted, as PostgreSQL's do. Its time has gone to its parent.
        return cpu_seconds(root)
    return sum(int(ticks) for stat in stats for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")


def peak_mb(pid: int, reset: bool = False) -> float:
    """The most memory that a process has had resident, since it began or was last reset."""
    if reset:
        Path(f"/proc/{pid}/clear_refs").write_text("5")
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def database_bytes(path: Path) -> int:
    with closing(sqlite3.connect(path, timeout=60)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return path.stat().st_size


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def percentile(values: Sequence[float], rank: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def report(name: str, figure: str, target: str = "", is_met: bool | None = None) -> None:
    verdict = "" if is_met is None else "met" if is_met else "MISSED"
    print(f"{name:<58} {figure:>26}   {target:<24} {verdict}", flush=True)
