"""A real `runreel serve`, in a process of its own."""

import os
import resource
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing
from pathlib import Path

import httpx
import psycopg
import pytest

# Other people's logs are not in the repository. docs/contributing.md says what this folder holds.
SAMPLES = Path(os.environ["TEST_SAMPLES_DIR"]).resolve() if os.environ.get("TEST_SAMPLES_DIR") else None
CORPUS = (SAMPLES or Path(os.devnull)) / "corpus"
PASSWORD = "correct-horse-battery"
# The wheel check points this at a clean installation.
PYTHON = os.environ.get("INSTALLED_PYTHON", sys.executable)
needs_corpus = pytest.mark.skipif(SAMPLES is None, reason="TEST_SAMPLES_DIR does not name a folder of real logs")


def missing_service(reason):
    (pytest.fail if os.environ.get("REQUIRE_SERVICES") else pytest.skip)(reason)


def seeds(quick, in_all):
    """Those after the first few are left to `make test-exhaustive`."""
    return [pytest.param(seed, marks=[pytest.mark.exhaustive] * (seed >= quick)) for seed in range(in_all)]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, seconds=30):
    """What `check` returns, once that is true."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.05)
    return result


def new_database(server_url):
    """The URL of an empty database on that PostgreSQL server."""
    name = f"runreel_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


class Server:
    """It uses the same kind of database as the suite, unless given a DATABASE_URL ("" for SQLite)."""

    python = PYTHON
    module = ("-m", "runreel")

    def __init__(self, folder, **environment):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "output.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        if "DATABASE_URL" not in environment:
            postgres = os.environ.get("TEST_DATABASE_URL")
            environment["DATABASE_URL"] = new_database(postgres) if postgres else ""
        self.environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "replay_project.settings",
            "RUNREEL_DATA_DIR": str(self.folder / "data"),
            "RUNREEL_ADMIN_PASSWORD": PASSWORD,
            **environment,
        }

    def run(self, *arguments, check=True, **environment):
        """Run a `runreel` command against this installation."""
        command = [self.python, "-m", "runreel", *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment | environment, capture_output=True, text=True, cwd=self.folder
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def start(self, command="serve", *options, limits=None):
        """`limits` are as for `ulimit`, by the names in `resource`."""
        starts = self.output.count("is running at")
        arguments = [self.python, *self.module, command, "--port", str(self.port), *options]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(arguments, env=self.environment, stdout=log, stderr=log, cwd=self.folder)
        for kind, limit in (limits or {}).items():
            resource.prlimit(self.process.pid, kind, (limit, limit))
        eventually(lambda: self.output.count("is running at") > starts or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.output
        return self

    @property
    def output(self):
        return self.log.read_text() if self.log.exists() else ""

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def new_key(self, *options):
        return self.run("key", "create", "tests", *options).stdout.strip()

    def sql(self, statement):
        """The first value that a query on its database gives."""
        url = self.environment["DATABASE_URL"]
        with closing(psycopg.connect(url) if url else sqlite3.connect(self.folder / "data/runreel.db", 30)) as database:
            [(value, *_), *_] = database.execute(statement).fetchall()
            database.commit()
            return value

    def wait_until_indexed(self):
        eventually(lambda: not self.sql("SELECT count(*) FROM sessions_app_session WHERE indexed_seq < last_seq"), 900)

    def wait_until_idle(self):
        self.wait_until_indexed()
        eventually(lambda: not self.sql("SELECT count(*) FROM sessions_app_session WHERE review_due IS NOT NULL"), 900)

    def client(self, key):
        return httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {key}"}, timeout=60)
