"""`runreel import --auto --follow` over 3,000 logs, on Linux: `python -m benchmarks.following`."""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from benchmarks.harness import report, resident_mb, running_server, timed
from benchmarks.logs import transcript
from tests.running import Server, eventually

LOGS = 3000
# Long enough to take in one of the searches that back the notifications up.
IDLE_SECONDS = 125


def write_logs(home: Path) -> Path:
    lines = transcript(random.Random(1))
    for number in range(LOGS):
        (log := home / f".claude/projects/project-{number % 100}/run-{number}.jsonl").parent.mkdir(0o700, True, True)
        log.write_text("".join(json.dumps(line | {"sessionId": log.stem}) + "\n" for line in islice(lines, 9)))
    return log


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def follower(home: Path, **environment: str) -> Iterator[subprocess.Popen[str]]:
    """Once it has caught up. It sees none of this machine's own agents."""
    command = [sys.executable, "-m", "runreel", "import", "--auto", "--follow", "--yes"]
    with subprocess.Popen(
        command,
        env={"HOME": str(home), **environment},
        cwd=home,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stderr and any(line.startswith("Following") for line in process.stderr)
            yield process
        finally:
            process.kill()


def measure_idle(process: subprocess.Popen[str], where: str) -> None:
    before = cpu_seconds(process.pid)
    time.sleep(IDLE_SECONDS)
    share, memory = (cpu_seconds(process.pid) - before) / IDLE_SECONDS, resident_mb(process.pid)
    report(f"Idle with {LOGS:,} logs, {where}", f"{share:.2%} of a core", "under 1%", share < 0.01)
    report("Its memory", f"{memory:.0f} MB", "under 150 MB", memory < 150)


def measure_delay(server: Server, log: Path) -> None:
    def count() -> int:
        return server.api.get(f"/api/session/{log.stem}/replay").json()["lastSeq"]

    before = count()
    with log.open("a") as growing:
        line = {"sessionId": log.stem, "parentUuid": None, "uuid": "late", "type": "user", "message": {"content": "Hi"}}
        print(json.dumps(line), file=growing)
    report("From a new line to the server", f"{timed(lambda: eventually(lambda: count() > before)):.2f} s")


def measure_stop(process: subprocess.Popen[str]) -> None:
    process.send_signal(signal.SIGINT)
    seconds = timed(process.wait)
    report("Ctrl-C", f"{seconds:.2f} s", "at once", seconds < 1.5)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="runreel-bench-") as folder:
        log = write_logs(home := Path(folder))
        with running_server() as server:
            remote = {"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key}
            with follower(home, **remote) as process:
                measure_idle(process, "to a server")
                measure_delay(server, log)
                measure_stop(process)
            with follower(home, **remote) as process:
                report("CPU time of a restart", f"{cpu_seconds(process.pid):.1f} s")
        with follower(home) as process:
            measure_idle(process, "to this machine's installation")
            measure_stop(process)


if __name__ == "__main__":
    main()
