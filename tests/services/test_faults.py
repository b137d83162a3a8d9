"""Each fault strikes while recorders write and viewers watch. Each test first sees that it did strike."""

import json
import signal
import socket
import uuid
from contextlib import closing

import pytest

from tests.people import chat
from tests.running import eventually
from tests.services.traffic import Traffic, socket_to

pytestmark = pytest.mark.slow


@pytest.fixture
def traffic(cluster, tmp_path, monkeypatch):
    cluster.mend()
    with closing(Traffic(cluster, tmp_path, monkeypatch)) as traffic:
        traffic.wait_until_flowing()
        assert not traffic.answers["failed"]
        yield traffic


def stored_log(api, session, length):
    def read():
        events, url = [], f"/api/session/{session}/replay?limit=5000"
        while url:
            page = api.get(url)
            assert page.status_code in (200, 503)
            if page.status_code == 503 or page.json()["lastSeq"] < length:
                return None
            events, url = events + page.json()["events"], page.json()["next"]
        return events

    return sorted(eventually(read), key=lambda event: event["seq"])


def assert_nothing_was_lost(cluster, traffic):
    traffic.wait_until_flowing()
    logs = traffic.finish()
    if cluster.has_bus:
        eventually(lambda: cluster.metric("runreel_bus_entries") == 0)
        assert (cluster.metric("runreel_bus_bytes"), cluster.metric("runreel_bus_set_aside")) == (0, 0)
    for session, lines in logs.items():
        stored = stored_log(cluster.api, session, len(lines))
        numbers = list(range(1, len(lines) + 1))
        assert [event["seq"] for event in stored] == [event["clientSeq"] for event in stored] == numbers
        for viewer in (viewer for viewer in traffic.viewers if viewer.session == session):
            eventually(lambda: viewer.cursor == len(lines))  # noqa: B023
            assert viewer.events == stored
        stats = cluster.api.get(f"/api/session/{session}").json()["stats"]
        assert stats["toolCalls"] == sum(line["type"] == "tool_call" for line in lines)
        digests = [event["screenshot"][-64:] for event in stored if "screenshot" in event]
        pictures = [cluster.api.get(f"/api/session/{session}/blobs/{digest}").content for digest in digests]
        assert pictures == traffic.pictures[session]
    assert traffic.answers.keys() <= {(202 if cluster.has_bus else 200, False), (503, True), "failed"}
    cluster.servers[0].wait_until_indexed()


def test_a_server_is_killed(cluster, traffic):
    with cluster.blocking("events_app_event", "COPY events_app_event"):
        cluster.servers[0].kill()
    eventually(lambda: traffic.answers["failed"])
    cluster.mend()
    assert_nothing_was_lost(cluster, traffic)
    assert [viewer.connections for viewer in traffic.viewers] == [2, 2, 1, 1]


def test_a_worker_is_killed_in_the_middle_of_a_batch(cluster, traffic):
    """With no bus, the batch is one of the search index. The other worker takes over; the dead one stays dead."""
    table, verb = ("events_app_event", "COPY") if cluster.has_bus else ("event_words", "INSERT INTO")
    with cluster.blocking(table, f"{verb} {table}") as number:
        cluster.workers[int(number)].kill()
    assert_nothing_was_lost(cluster, traffic)
    assert not traffic.answers["failed"]


def test_redis_restarts(cluster, traffic):
    # Paused workers leave acknowledged events with no copy outside Redis.
    for worker in cluster.workers if cluster.has_bus else ():
        worker.process.send_signal(signal.SIGSTOP)
    try:
        traffic.wait_for_acknowledgements()
        assert not cluster.has_bus or cluster.metric("runreel_bus_entries") > 0
        cluster.redis.crash()
    finally:
        for worker in cluster.workers:
            worker.process.send_signal(signal.SIGCONT)
    assert cluster.readiness() == (503 if cluster.has_bus else 200, {"redis"})
    traffic.wait_for_refusal() if cluster.has_bus else traffic.wait_until_flowing()
    cluster.mend()
    # Polling would hide it if the servers never subscribed again.
    groups = [f"runreel__group__session.{uuid.UUID(session).hex}" for session in traffic.sessions]
    eventually(lambda: [count for _, count in cluster.redis.client.pubsub_numsub(*groups)] == [2, 2])
    assert_nothing_was_lost(cluster, traffic)
    assert cluster.has_bus or not traffic.answers["failed"]


def test_postgresql_restarts(cluster, traffic):
    cluster.postgres.crash()
    assert cluster.readiness() == (200 if cluster.has_bus else 503, {"database"})
    if cluster.has_bus:
        # For long enough that each server tries to check the key again.
        traffic.wait_for_acknowledgements(after_seconds=4)
        assert cluster.metric("runreel_bus_entries") > 0
    else:
        traffic.wait_for_refusal()
    cluster.mend()
    assert_nothing_was_lost(cluster, traffic)
    assert not (cluster.has_bus and traffic.answers["failed"])


def test_s3_is_down(cluster, traffic):
    seen = eventually(lambda: [event for event in traffic.viewers[0].events if "screenshot" in event])
    cluster.s3.crash()
    traffic.wait_for_refusal()
    assert cluster.readiness() == (200, {"storage"})
    picture = f"/api/session/{traffic.sessions[0]}/blobs/{seen[0]['screenshot'][-64:]}"
    assert cluster.api.get(picture).status_code == 503
    assert cluster.api.post("/api/events", json=chat("No file", sessionId=str(uuid.uuid4()))).is_success
    cluster.mend()
    assert_nothing_was_lost(cluster, traffic)


def test_a_viewer_stops_reading(cluster, traffic):
    server, session, count = cluster.servers[0], str(uuid.uuid4()), 400
    cluster.api.post("/api/sessions", json={"sessionId": session}).raise_for_status()
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    narrow.connect(("127.0.0.1", server.port))
    with socket_to(server, cluster.key, session, sock=narrow, max_queue=1, compression=None) as stalled:
        events = [{"sessionId": session, "type": "filler", "padding": "." * 30_000}] * count
        cluster.api.post("/api/events", json=events).raise_for_status()
        eventually(lambda: cluster.metric("runreel_slow_readers"))
        assert_nothing_was_lost(cluster, traffic)
        assert cluster.metric("runreel_slow_readers") == 1
        received = []
        while len(received) < count:
            received += json.loads(stalled.recv(30))["events"]
    assert received == stored_log(cluster.api, session, count)
