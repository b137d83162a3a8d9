"""Batches that are taken in by the server's other processes."""

import io
import os
import pickle
import random
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from benchmarks.harness import processes_of
from benchmarks.load import BATCH, trace_request
from events_app.ingest import processes
from events_app.ingest.service import EVENTS, ingest
from runreel.errors import InvalidInput
from runreel.schema.values import parse
from sessions_app.models import Project, Session
from tests.people import chat
from tests.running import eventually


def test_a_process_passes_on_what_viewers_and_metrics_must_hear(db, monkeypatch):
    monkeypatch.setattr(processes, "share_turns_with_other_processes", lambda: None)
    monkeypatch.setattr(processes, "close_old_connections", lambda: None)
    EVENTS.clear()
    take = partial(ingest, Project.objects.create(name="p"), None, [chat("Hello", id="a", sessionId="run")])
    answers = io.BytesIO()

    processes.work_for_the_server(io.BytesIO(b"".join(map(pickle.dumps, [take, take, partial(parse, b"{")]))), answers)

    answers.seek(0)
    first, again, bad = (pickle.load(answers) for _ in range(3))
    assert (first.result.accepted, first.changed, first.counts["stored"]) == (1, {Session.objects.get().pk}, 1)
    assert (again.changed, again.counts["stored"], again.counts["duplicate"]) == (set(), 0, 1)
    assert isinstance(bad.error, InvalidInput)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it finds processes through /proc")
def test_a_rush_starts_processes_which_lose_nothing_and_end_with_the_server(own_server):
    server = own_server(RUNREEL_INGEST_PROCESSES="2", RUNREEL_METRICS_TOKEN="t").start()
    api, numbers = server.client(server.new_key()), count(1)

    def metric(name):
        text = api.get("/metrics", headers={"Authorization": "Bearer t"}).text
        return float(re.search(rf"^runreel_{name} (\S+)$", text, re.MULTILINE)[1])

    def post_trace(number):
        body = trace_request(random.Random(number), number.to_bytes(16))
        return api.post("/v1/traces", content=body, headers={"Content-Type": "application/x-protobuf"}).status_code

    def rush():
        with ThreadPoolExecutor(4) as senders:
            return sorted(senders.map(post_trace, [next(numbers) for _ in range(4)]))

    def is_helped():
        assert rush() == [200] * 4
        return metric("ingest_processes") == 2

    with api:
        eventually(is_helped, 120)
        assert rush() == [200] * 4
        assert server.sql("SELECT count(*) FROM events_app_step") == (next(numbers) - 1) * BATCH // 2
        assert metric('events_total{outcome="stored"}') == server.sql("SELECT count(*) FROM events_app_event")
        receipt = api.post("/api/events", json=[chat("word " * 5000, sessionId="run"), {"type": "chat"}]).json()
        assert (receipt["accepted"], receipt["rejected"][0]["index"]) == (1, 1)
        assert api.post("/api/events", content=b"{" + b" " * 20_000).json()["error"]["code"] == "invalid"

        server.wait_until_indexed()
        assert api.get("/api/search", params={"q": "word"}).json()["results"]

        _, lost, other = processes_of(server.process.pid)
        os.kill(lost, signal.SIGKILL)
        eventually(lambda: has_ended(lost))
        assert rush() == [200] * 4

    server.kill()
    eventually(lambda: has_ended(other))
    assert "Traceback" not in server.output
