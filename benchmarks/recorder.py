"""What recording costs an agent. Run it with `python -m benchmarks.recorder`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from benchmarks.harness import running_server
from runreel import EventLog, EventRecorder

_EVENTS = 20_000
_IMPORTS = 11
_KILOBYTE = ("def average(rides): return sum(map(duration, rides)) / len(rides)\n" * 16)[:1024]


def time_writes(name: str, write: Callable[..., object]) -> None:
    microseconds = []
    for _ in range(_EVENTS):
        began = time.perf_counter()
        write("tool_result", tool="read_file", call_id="call_1", ok=True, ms=12, result=_KILOBYTE)
        microseconds.append((time.perf_counter() - began) * 1e6)
    slow = statistics.quantiles(microseconds, n=100)[-1]
    print(f"{name}, 1 KB: median {statistics.median(microseconds):.0f} µs, 99th percentile {slow:.0f} µs")


def time_making(folder: str) -> None:
    """The first in a process, which is what a short program pays."""
    making = f"EventRecorder(folder={folder!r})"
    program = f"import time; from runreel import EventRecorder; began = time.perf_counter(); {making}; "
    program += "print(time.perf_counter() - began)"
    with running_server() as server:
        environment = os.environ | {"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key}
        seconds = [
            float(subprocess.check_output([sys.executable, "-c", program], env=environment)) for _ in range(_IMPORTS)
        ]
    print(f"Making an EventRecorder: median {statistics.median(seconds) * 1000:.1f} ms")


def time_import(statement: str) -> None:
    program = f"import time; began = time.perf_counter(); {statement}; print(time.perf_counter() - began)"
    seconds = [float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(_IMPORTS)]
    print(f"{statement}: median {statistics.median(seconds) * 1000:.1f} ms")


def main() -> None:
    for name in ("RUNREEL_URL", "RUNREEL_API_KEY", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        with EventLog(folder=folder) as log:
            time_writes("EventLog.emit", log.emit)
        with EventRecorder(folder=folder) as recorder:
            time_writes("EventRecorder.record", recorder.record)
        # An installed package has its bytecode, which a checkout may lack.
        os.environ["PYTHONPYCACHEPREFIX"] = folder
        time_import("import runreel")
        time_import("from runreel import EventLog, EventRecorder")
        time_making(folder)


if __name__ == "__main__":
    main()
