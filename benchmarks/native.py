"""Native events beside the bare database driver: `python -m benchmarks.native [DATABASE_URL]`."""

import json
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psycopg

from benchmarks.harness import report, running_server
from benchmarks.load import BATCH, native_batch, post_all
from runreel.schema.values import Record, encode
from tests.running import Server, new_database

ROUNDS = 3
BATCHES = 120


def bare_driver(batches: list[list[Record]], postgres: str) -> float:
    """Events a second into one indexed table, encoded as JSON, with a durable commit for each batch."""
    with tempfile.TemporaryDirectory() as folder:
        database = psycopg.connect(new_database(postgres)) if postgres else sqlite3.connect(Path(folder, "bare.db"))
        with closing(database):
            for pragma in () if postgres else ("journal_mode=WAL", "synchronous=FULL"):
                database.execute(f"PRAGMA {pragma}")
            payload, marks = ("jsonb", "%s, %s, %s") if postgres else ("text", "?, ?, ?")
            database.execute(f"CREATE TABLE events (session text, seq int, payload {payload}, UNIQUE (session, seq))")
            start = time.perf_counter()
            for number, batch in enumerate(batches):
                rows = [(event["sessionId"], number * BATCH + at, json.dumps(event)) for at, event in enumerate(batch)]
                database.cursor().executemany(f"INSERT INTO events VALUES ({marks})", rows)
                database.commit()
            return len(batches) * BATCH / (time.perf_counter() - start)


def through_server(server: Server, batches: list[list[Record]]) -> tuple[float, float]:
    """Events a second until they are acknowledged and readable, and until they are searchable too."""
    bodies = list(map(encode, batches))
    start = time.perf_counter()
    post_all(server.port, "/api/events", {"Authorization": f"Bearer {server.key}"}, bodies)
    readable = time.perf_counter() - start
    server.wait_until_indexed()
    searchable = time.perf_counter() - start
    server.wait_until_idle()
    return len(batches) * BATCH / readable, len(batches) * BATCH / searchable


def main() -> None:
    postgres = sys.argv[1] if len(sys.argv) > 1 else ""
    chooser, figures = random.Random(1), []
    with running_server(postgres and new_database(postgres)) as server:
        for first in range(0, ROUNDS * BATCHES, BATCHES):
            batches = [native_batch(chooser, number) for number in range(first, first + BATCHES)]
            figures.append((bare_driver(batches, postgres), *through_server(server, batches)))
    bare, readable, searchable = map(statistics.median, zip(*figures, strict=True))
    name = "PostgreSQL" if postgres else "SQLite"
    report(f"Bare driver, events a second ({name})", f"{bare:,.0f}")
    share = readable / bare
    report(
        f"Native events readable a second ({name})", f"{readable:,.0f} ({share:.1%})", "10% of the driver", share >= 0.1
    )
    report(f"Native events searchable a second ({name})", f"{searchable:,.0f} ({searchable / bare:.1%})")


if __name__ == "__main__":
    main()
