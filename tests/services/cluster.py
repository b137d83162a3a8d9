"""Two servers and two workers that share nothing but PostgreSQL, Redis and S3."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import psycopg

from tests.running import PYTHON, Server, eventually, new_database

METRICS_TOKEN = "for-prometheus"


class Worker(Server):
    def start(self):
        starts = self.output.count("is running")
        with self.log.open("a") as log:
            command = [PYTHON, "-m", "runreel", "worker"]
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log, cwd=self.folder)
        eventually(lambda: self.output.count("is running") > starts or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.output


class Cluster:
    def __init__(self, folder, postgres, redis, s3, has_bus):
        self.postgres, self.redis, self.s3, self.has_bus = postgres, redis, s3, has_bus
        self.database = new_database(postgres.url)
        shared = s3.environment() | {
            "DATABASE_URL": self.database,
            "REDIS_URL": redis.url,
            "RUNREEL_BUS": str(has_bus),
            "RUNREEL_UPKEEP": "false",
            "RUNREEL_SECRET_KEY": "one key for every process of this cluster",
            "RUNREEL_METRICS_TOKEN": METRICS_TOKEN,
        }
        self.servers = [Server(folder / f"server-{number}", **shared) for number in range(2)]
        self.workers = [Worker(folder / f"worker-{number}", **shared, PGAPPNAME=str(number)) for number in range(2)]
        self.processes = [*self.servers, *self.workers]

    def mend(self):
        """Start whatever is not running, all at once, as an orchestrator would."""
        for program in (self.postgres, self.redis, self.s3):
            program.start()
        stopped = [each for each in self.processes if each.process is None or each.process.poll() is not None]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda each: each.start(), stopped))

    def kill(self):
        for each in self.processes:
            each.kill()

    def readiness(self):
        response = httpx.get(f"{self.servers[0].url}/readyz", timeout=30)
        return response.status_code, {name for name, value in response.json().items() if value is False}

    def metric(self, name):
        with self.servers[0].client(METRICS_TOKEN) as api:
            return float(re.search(rf"^{name} (\S+)$", api.get("/metrics").text, re.MULTILINE)[1])

    @contextmanager
    def blocking(self, table, statement):
        """Waits until a process is part of the way through a transaction, at this statement, and holds it there."""
        held = "SELECT application_name FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE %s"
        with psycopg.connect(self.database) as holder, psycopg.connect(self.database, autocommit=True) as observer:
            holder.execute(f"LOCK TABLE {table} IN SHARE MODE")
            yield eventually(lambda: observer.execute(held, [f"{statement}%"]).fetchone())[0]
