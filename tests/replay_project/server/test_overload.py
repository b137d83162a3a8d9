"""A real server with small bounds. CI runs this on PostgreSQL too, where the bounds also ration connections."""

import os
import re
import resource
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import httpx
import psycopg
import pytest

from tests.people import Link, chat
from tests.running import Server, eventually

MIB = 2**20
pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limits are set through Linux's prlimit")


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    bounds = {"RUNREEL_MAX_QUEUED_REQUESTS": "24", "RUNREEL_DB_POOL_SIZE": "8", "RUNREEL_METRICS_TOKEN": "t"}
    server = Server(tmp_path_factory.mktemp("tight"), MALLOC_ARENA_MAX="2", **bounds)
    server.start(limits={resource.RLIMIT_NOFILE: 300, resource.RLIMIT_DATA: 900 * MIB})
    server.key = server.new_key()
    with server.client(server.key) as server.api:
        events = [chat(f"Line {number}. " * 40, sessionId="long") for number in range(2000)]
        server.api.post("/api/events", json=events).raise_for_status()
        server.link = Link(server.api.put("/api/session/long/share", json={"mode": "shared"}).json())
        yield server
    server.kill()
    assert "Traceback" not in server.output


def metric(server, name):
    text = server.api.get("/metrics", headers={"Authorization": "Bearer t"}).text
    return sum(map(float, re.findall(rf"^runreel_{name}\S* (\S+)$", text, re.MULTILINE)))


def post(server, session="other"):
    return server.api.post("/api/events", json=chat("Hello", sessionId=session))


def asking(server, path, headers=""):
    """A client that sends a request and reads nothing."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**12)
    client.connect(("127.0.0.1", server.port))
    client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())
    return client


def is_at_rest(server):
    """But for the request that asks."""
    return (metric(server, "busy_threads"), metric(server, "queued_requests"), metric(server, "queued_bytes")) == (
        1,
        0,
        0,
    )


@contextmanager
def locked(server, table):
    """Holds up writers; on PostgreSQL, readers of this table too."""
    url = server.environment["DATABASE_URL"]
    with closing(psycopg.connect(url) if url else sqlite3.connect(server.folder / "data/runreel.db", 30)) as database:
        database.execute(f"LOCK TABLE {table}" if url else "BEGIN IMMEDIATE")
        yield


def test_visitors_who_leave_cost_nothing_lasting(tight):
    path = f"/api/share/{tight.link.session}/player/find?q=absent&key={tight.link.query['key']}"
    for _ in range(3):
        with ExitStack() as visitors:
            for _ in range(16):
                visitors.enter_context(asking(tight, path))
            assert post(tight).status_code == 200
        eventually(lambda: is_at_rest(tight))
    eventually(lambda: metric(tight, "db_pool_in_use") == 0)
    assert httpx.get(tight.url + path).json() == []


def test_stalled_downloads_hold_no_thread_and_no_connection(tight):
    ref = tight.api.post("/api/session/long/blobs", content=os.urandom(20 * MIB)).json()["ref"]
    tight.api.post("/api/events", json={"sessionId": "long", "type": "file", "url": ref})
    paths = [f"/api/session/long/blobs/{ref[-64:]}", "/api/session/long/export?format=zip"] * 3
    with ExitStack() as readers:
        for path in paths:
            readers.enter_context(asking(tight, path, f"Authorization: Bearer {tight.key}\r\n"))
        eventually(lambda: metric(tight, "slow_readers") == len(paths) and is_at_rest(tight))
        eventually(lambda: metric(tight, "db_pool_in_use") == 0)
        assert post(tight).status_code == 200
    eventually(lambda: metric(tight, "slow_readers") == 0)


def test_posts_past_the_bound_are_refused_at_once_and_the_rest_are_kept(tight):
    refused = metric(tight, "refused_requests_total")
    with ThreadPoolExecutor(40) as senders:
        with locked(tight, "events_app_event"):
            sent = [senders.submit(post, tight, "crowded") for _ in range(40)]
            # These are answered while no write can be.
            eventually(lambda: sum(each.done() for each in sent) >= 16)
            assert httpx.get(f"{tight.url}/healthz").status_code == 200
        replies = [each.result() for each in sent]
    turned_away = [reply for reply in replies if reply.status_code != 200]
    assert {(each.status_code, each.headers["Retry-After"], each.json()["error"]["code"]) for each in turned_away} == {
        (503, "2", "unavailable")
    }
    assert metric(tight, "refused_requests_total") - refused == len(turned_away)
    assert post(tight, "crowded").json()["sessions"][0]["lastSeq"] == 40 - len(turned_away) + 1 > 1


def test_a_server_short_of_files_says_so_and_recovers(tight):
    def status_on(connection):
        connection.request("GET", "/api/sessions?limit=1", headers={"Authorization": f"Bearer {tight.key}"})
        with connection.getresponse() as reply:
            reply.read()
            return reply.status

    with ExitStack() as kept_open:

        def connect():
            connection = kept_open.enter_context(closing(HTTPConnection("127.0.0.1", tight.port)))
            connection.connect()
            return connection

        regular = connect()
        assert status_on(regular) == 200
        for _ in range(200):
            connect()
        # The server may close an old file at any moment, which makes room for one more.
        assert any(status_on(connect()) == 503 for _ in range(60))
        assert status_on(regular) == 200
    eventually(lambda: httpx.get(f"{tight.url}/readyz").status_code == 200)


@pytest.mark.parametrize(
    ("path", "template", "item", "size", "status"),
    [
        ("/api/events", b'{"sessionId":"big","type":"x","items":[%b{}]}', b"{},", 63, 413),
        ("/api/events", b'{"sessionId":"big","type":"x","items":[%b{}]}', b"{},", 15, 200),
        ("/api/events", b"[%b{}]", b"{},", 63, 413),
        ("/api/events", b"%b", b"{}\n", 63, 413),
        ("/api/sessions", b'{"metadata":{"items":[%b{}]}}', b"{},", 63, 413),
        ("/v1/traces", b'{"resourceSpans":[%b{}]}', b"{},", 63, 413),
        ("/api/import", b"[%b{}]", b"{},", 120, 413),
        ("/api/session/long/blobs", b"\0%b", b"\xff\xfe\0", 250, 201),
    ],
)
@pytest.mark.slow
def test_the_limits_hold_under_a_cap_on_memory(tight, path, template, item, size, status):
    body = template % (item * (size * MIB // 3))
    reply = tight.api.post(path, content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == status, reply.text
    assert post(tight).status_code == 200


@pytest.mark.skipif(not os.environ.get("TEST_DATABASE_URL"), reason="only PostgreSQL has connections to run out of")
def test_readers_leave_connections_for_recording(tight):
    paths = [f"/api/share/{tight.link.session}/comments?key={tight.link.query['key']}", "/api/session/long/comments"]
    with locked(tight, "events_app_comment"), ExitStack() as readers:
        for path in paths * 8:
            readers.enter_context(asking(tight, path, f"Authorization: Bearer {tight.key}\r\n"))
        eventually(lambda: metric(tight, "queued_requests"))
        assert post(tight).status_code == httpx.get(f"{tight.url}/readyz").status_code == 200


@pytest.mark.slow
def test_readiness_fails_while_the_disk_takes_nothing(own_server):
    server = own_server(DATABASE_URL="").start()
    with server.client(server.new_key()) as server.api:
        assert post(server).status_code == 200
        unlimited = resource.RLIM_INFINITY
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, unlimited))
        assert (post(server).status_code, server.api.get("/readyz").status_code) == (503, 503)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert (server.api.get("/readyz").status_code, post(server).status_code) == (200, 200)
