"""What the benchmarks share: a real server in a scratch folder, and real text to send it."""

import random
import statistics
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tests.running import Server


@contextmanager
def running_server(database_url: str = "", **environment: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="runreel-bench-") as folder:
        server = Server(folder, DATABASE_URL=database_url, **environment).start()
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


def percentile(values: Sequence[float], rank: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def report(name: str, figure: str, target: str = "", is_met: bool | None = None) -> None:
    verdict = "" if is_met is None else "met" if is_met else "MISSED"
    print(f"{name:<58} {figure:>26}   {target:<24} {verdict}", flush=True)
