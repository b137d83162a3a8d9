"""Lists what Runreel offers to programs, one item a line.

An item is worded so that a compatible change only adds lines. The exception is `OWNER requires NAME`: such a line may
go, but an owner that was released may not gain one.
"""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests import running
from tests.release import surface_of_schema, surface_of_server
from tests.running import Server, eventually, missing_service

REQUIRES = " requires "


def describe(folder: Path) -> set[str]:
    folder.mkdir(exist_ok=True)
    # With the bus on, since some metrics and reply fields exist only then.
    with _redis(folder) as redis_url:
        server = Server(
            folder, REDIS_URL=redis_url, RUNREEL_BUS="true", RUNREEL_METRICS_TOKEN=surface_of_server.METRICS_TOKEN
        )
        try:
            key = server.start().new_key()
            with server.client(key) as api:
                schema = api.get("/api/schema").raise_for_status().json()
            return {*surface_of_schema.items(schema), *surface_of_server.items(server, key), *_of_code(server, key)}
        finally:
            server.kill()


def breaks(released: set[str], present: set[str]) -> list[str]:
    gone = [f"gone: {item}" for item in released - present if REQUIRES not in item]
    demands = [item for item in present - released if REQUIRES in item and item.partition(REQUIRES)[0] in released]
    return sorted([*gone, *(f"new: {item}" for item in demands)])


def _of_code(server: Server, key: str) -> list[str]:
    """In a process of its own, which may be another release's."""
    script = Path(__file__).with_name("surface_of_code.py")
    command = [running.PYTHON, "-P", script, server.url, key, surface_of_server.SESSION]
    environment = {name: value for name, value in server.environment.items() if not name.startswith("LANGFUSE_")}
    done = subprocess.run(command, env=environment, cwd=server.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@contextmanager
def _redis(folder: Path) -> Iterator[str]:
    if not shutil.which("redis-server"):
        missing_service("redis-server is not installed")
    port, log = running.free_port(), folder / "redis.log"
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--appendonly", "yes"]
    with log.open("w") as output, subprocess.Popen(command, cwd=folder, stdout=output) as process:
        try:
            eventually(lambda: "Ready to accept" in log.read_text())
            yield f"redis://127.0.0.1:{port}"
        finally:
            process.kill()
