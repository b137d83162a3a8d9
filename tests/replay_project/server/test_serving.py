"""What only a real server shows: sockets, bodies as they arrive, the disk, and being killed."""

import gzip
import json
import re
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.people import chat, chunk, data_uri, tool
from tests.running import PASSWORD, Server, eventually
from tests.runreel.redaction.made_up_secrets import token
from tests.services.traffic import socket_to

LIMIT = 2**20


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A server on SQLite, with low limits and a talkative log."""
    folder = tmp_path_factory.mktemp("small")
    limits = {"RUNREEL_MAX_REQUEST_BYTES": str(LIMIT), "RUNREEL_SLOW_READER_SECONDS": "1"}
    server = Server(folder, DATABASE_URL="", RUNREEL_LOG_LEVEL="INFO", RUNREEL_METRICS_TOKEN="t", **limits).start()
    server.key = server.new_key()
    with server.client(server.key) as server.api:
        yield server
    server.kill()
    assert "Traceback" not in server.output


def record(api, *events, session=None):
    session = session or str(uuid.uuid4())
    reply = api.post("/api/events", json=[{"sessionId": session, **event} for event in events]).json()
    assert reply["accepted"] == len(events), reply
    return session


def watch(server, path, key=None, **headers):
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    return connect(f"ws://127.0.0.1:{server.port}/ws/{path}", additional_headers=headers, proxy=None)


def events_up_to(viewer, last_seq):
    events = []
    while (frame := json.loads(viewer.recv(30)))["lastSeq"] < last_seq:
        events += frame["events"]
    return events + frame["events"]


def is_let_in(*arguments, **headers):
    try:
        with watch(*arguments, **headers) as viewer:
            return "lastSeq" in viewer.recv(30)
    except InvalidStatus:
        return False


def log_in(server, name="admin", password=PASSWORD):
    with httpx.Client(base_url=server.url) as browser:
        browser.get("/admin/login/")
        form = {"username": name, "password": password, "csrfmiddlewaretoken": browser.cookies["runreel_csrf"]}
        assert browser.post("/admin/login/", data=form).status_code == 302
        return f"runreel_session={browser.cookies['runreel_session']}"


def files_holding(server, text):
    return [path.name for path in server.folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_a_viewer_who_reconnects_gets_exactly_what_was_missed(server):
    session = record(server.api, *[chat("x")] * 499)
    with watch(server, f"session/{session}", server.key) as viewer:
        record(server.api, chat("live"), session=session)
        assert [event["seq"] for event in events_up_to(viewer, 500)] == list(range(1, 501))
    record(server.api, *[chat("x", timestamp=1)] * 50, session=session)
    with watch(server, f"session/{session}?after=500", server.key) as viewer:
        assert [event["seq"] for event in events_up_to(viewer, 550)] == list(range(501, 551))


def test_a_socket_opens_for_members_from_our_own_pages(server):
    script = f"""
from sessions_app import projects
from django.contrib.auth.models import User
for name, project, scope in [("mate", "default", "read"), ("other", "far", "read"), ("bot", "default", "write")]:
    user = User.objects.create_user(name, password="{PASSWORD}")
    print(projects.create_key(name, user, projects.join_or_create(project, user), [scope]))
"""
    keys = server.run("manage", "shell", "-v0", "-c", script).stdout.split()
    session = record(server.api, chat("x"))
    path = f"session/{session}"
    assert [is_let_in(server, path, key) for key in (server.key, *keys, None)] == [True, True, False, False, False]
    mate, other = log_in(server, "mate"), log_in(server, "other")
    for route in (path, f"share/{session}?preview=main"):
        tries = [(mate, server.url), (other, server.url), (mate, "http://127.0.0.1:1"), (mate, "null")]
        assert [is_let_in(server, route, Cookie=cookie, Origin=origin) for cookie, origin in tries] == [
            True,
            False,
            False,
            False,
        ]
    assert not is_let_in(server, f"share/{session}", server.key)
    assert not is_let_in(server, f"{path}?after=x", server.key)


@pytest.mark.parametrize("ending", ["private", "rotated", "expired", "deleted"])
def test_an_open_socket_hides_what_its_link_hides_and_ends_with_it(server, ending):
    session = record(server.api, chat("shown"), chunk("hidden"))
    url = f"/api/session/{session}"
    link = server.api.put(f"{url}/share", json={"mode": "shared", "hideTerminal": True}).json()["url"]
    path = link.removeprefix(f"{server.url}/")
    with watch(server, path) as viewer:
        assert [event.get("content") for event in events_up_to(viewer, 2)] == ["shown", None]
        method, route, body = {
            "private": ("PUT", "/share", {"mode": "private"}),
            "rotated": ("POST", "/share/rotate", None),
            "expired": ("PUT", "/share", {"expiresAt": (datetime.now(UTC) + timedelta(seconds=0.2)).isoformat()}),
            "deleted": ("DELETE", "", None),
        }[ending]
        server.api.request(method, url + route, json=body).raise_for_status()
        with pytest.raises(ConnectionClosed, match="4404"):
            viewer.recv(30)
    assert not is_let_in(server, path)


@pytest.mark.slow
def test_a_viewer_who_stops_reading_is_cut_off_and_can_pick_up_again(small):
    def open_sockets():
        metrics = small.api.get("/metrics", headers={"Authorization": "Bearer t"}).text
        return float(re.findall(r"^runreel_viewers (.+)", metrics, re.MULTILINE)[0])

    session, batches, a_batch = record(small.api, chat("Hello")), 14, 30
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    narrow.connect(("127.0.0.1", small.port))
    events = []
    with socket_to(small, small.key, session, sock=narrow, max_queue=1, compression=None) as stalled:
        eventually(open_sockets)
        for _ in range(batches):
            record(small.api, *[{"type": "filler", "padding": "." * 30_000}] * a_batch, session=session)
        eventually(lambda: not open_sockets())
        with suppress(ConnectionClosed):
            while True:
                events += json.loads(stalled.recv(30))["events"]
    assert len(events) <= batches * a_batch
    with watch(small, f"session/{session}?after={len(events)}", small.key) as viewer:
        events += events_up_to(viewer, 1 + batches * a_batch)
    assert [event["seq"] for event in events] == list(range(1, 2 + batches * a_batch))


def test_downloads_stream(server):
    session = record(server.api, chat("A streamed title"))
    data = b"\0" + bytes(range(256)) * 20_000
    ref = server.api.post(f"/api/session/{session}/blobs", content=iter([data])).json()["ref"]
    record(server.api, {"type": "file", "url": ref}, session=session)
    assert server.api.get(f"/api/session/{session}/blobs/{ref[-64:]}").content == data
    assert server.api.get(f"/api/session/{session}/export?format=html").text.rstrip().endswith("</html>")


@pytest.mark.parametrize("size", [10, LIMIT * 2])
@pytest.mark.parametrize("form", ["plain", "chunked", "gzip"])
def test_the_limit_holds_however_a_body_is_sent(small, form, size):
    session = str(uuid.uuid4())
    body = json.dumps(chat("x" * size, sessionId=session)).encode()
    content = {"plain": body, "chunked": iter([body[:5], body[5:]]), "gzip": gzip.compress(body)}[form]
    response = small.api.post(
        "/api/events", content=content, headers={"Content-Encoding": "gzip"} if form == "gzip" else {}
    )
    assert (response.status_code, "RUNREEL_MAX_REQUEST_BYTES" in response.text) == (
        (200, False) if size < LIMIT else (413, True)
    )
    assert small.api.get(f"/api/session/{session}").status_code == (200 if size < LIMIT else 404)


@pytest.mark.parametrize("expect", [b"", b"Expect: 100-continue\r\n"])
def test_an_oversized_body_is_refused_before_it_is_sent(small, expect):
    with socket.create_connection(("127.0.0.1", small.port), timeout=30) as connection:
        connection.sendall(
            b"POST /api/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n%s\r\n" % expect
        )
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_a_secret_reaches_no_disk_log_or_frame(small):
    api, secret = small.api, token(seed=77)
    session = record(
        api,
        chat(f"密钥是{secret}", id=secret),
        tool("error", secret, errorMsg=secret, url=f"https://x.test/?t={secret}", arguments={secret: 1}),
        tool("success", result="filler " * 5000 + secret),
        {"type": "llmCall", "model": secret, "messages": [{"content": secret}]},
        {"type": secret, "url": data_uri(secret.encode(), "text/plain")},
        {"type": "canvas", "shapes": {"a": secret}},
    )
    for cut in range(1, len(secret)):
        for part in (f"$ {secret[:cut]}", f"{secret[cut:]}\n"):
            record(api, chunk(part, f"cut-{cut}"), session=session)
    record(api, chat("x"), session=secret)
    api.patch(f"/api/session/{session}", json={"title": secret, "tags": [secret], "metadata": {secret: secret}})
    api.post(f"/api/session/{session}/blobs", content=secret)
    api.post("/api/import", json={"run": "imported", "type": "run_started", "task": secret})
    link = api.put(f"/api/session/{session}/share", json={"mode": "shared"}).json()["url"]
    api.get(link), api.get(f"/nothing/{secret}")
    with watch(small, f"session/{session}", small.key) as viewer:
        frames = json.dumps(events_up_to(viewer, 6 + 2 * (len(secret) - 1)))

    for part in (secret[4:22], secret[-18:], secret[4:22].lower()):
        assert (files_holding(small, part), part in frames) == ([], False)
    assert link.rpartition("=")[2] not in small.output
    assert files_holding(small, small.key[-20:]) == []


def test_a_scrubbed_string_leaves_the_disk(small):
    text = "zanzibarquokka"
    session = record(small.api, chat(text), tool("success", result="filler " * 5000 + text))
    small.api.put(f"/api/session/{session}/share", json={"mode": "public"})
    eventually(lambda: session in small.api.get("/explore", params={"q": text}).text)
    assert files_holding(small, text)
    small.api.post(f"/api/session/{session}/scrub", json={"text": text}).raise_for_status()
    assert files_holding(small, text) == []


@pytest.mark.parametrize("which", ["small", "server"])
def test_sixteen_writers_get_no_error_and_leave_no_gap(request, which):
    server, session = request.getfixturevalue(which), str(uuid.uuid4())

    def write(writer):
        for number in range(4):
            record(
                server.api, tool("start", f"{writer}-{number}"), tool("success", f"{writer}-{number}"), session=session
            )

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(16)))
    page = server.api.get(f"/api/session/{session}/replay").json()
    assert sorted(event["seq"] for event in page["events"]) == list(range(1, 129))
    assert page["session"]["stats"]["toolCalls"] == 64


@pytest.mark.slow
def test_what_was_acknowledged_survives_a_kill_and_the_password_is_shown_once(own_server):
    server = own_server(RUNREEL_ADMIN_PASSWORD="")
    key = server.new_key()
    server.start()
    with server.client(key) as api:
        for number in range(20):
            record(api, chat(str(number)), session="run")
        server.kill()
    server.start()
    with server.client(key) as api:
        events = api.get("/api/session/run/replay").json()["events"]
    assert [event["content"] for event in events] == list(map(str, range(20)))
    [password] = re.findall(r"admin / (\S+)", server.output)
    assert log_in(server, password=password)
    assert files_holding(server, password) == [server.log.name]


def test_the_deployment_check_is_clean_behind_tls(own_server):
    server = own_server(DATABASE_URL="", RUNREEL_PUBLIC_URL="https://runreel.test")
    assert "no issues" in server.run("manage", "check", "--deploy", "--fail-level", "WARNING").stdout
