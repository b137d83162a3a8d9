"""What is done through one server holds on the other, with PostgreSQL, Redis and S3 between them."""

import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.people import Link, chat, chunk, tool
from tests.running import eventually
from tests.runreel.otlp import runs
from tests.runreel.otlp.spans import document
from tests.services.traffic import socket_to

pytestmark = pytest.mark.slow


@pytest.fixture
def other(cluster):
    """`cluster.api` speaks to the second server, and this to the first."""
    with cluster.servers[0].client(cluster.key) as api:
        yield api


def record(api, *events, session=None):
    session = session or str(uuid.uuid4())

    def length():
        return api.get(f"/api/session/{session}/replay").json().get("lastSeq", 0)

    before = length()
    api.post("/api/events", json=[{"sessionId": session, **event} for event in events]).raise_for_status()
    eventually(lambda: length() == before + len(events))
    return session


def share(api, session):
    return Link(api.put(f"/api/session/{session}/share", json={"mode": "shared"}).json())


def watch(server, link):
    return connect(f"ws://127.0.0.1:{server.port}/ws/share/{link.session}?key={link.query['key']}", proxy=None)


def frame_where(viewer, is_wanted):
    while not is_wanted(frame := json.loads(viewer.recv(30))):
        pass
    return frame


def test_a_viewer_sees_what_the_other_server_took(cluster):
    session = record(cluster.api, chat("First"))
    with socket_to(cluster.servers[0], cluster.key, session, after=1) as viewer:
        record(cluster.api, chat("Second"), session=session)
        assert [event["content"] for event in frame_where(viewer, lambda each: each["events"])["events"]] == ["Second"]


def test_search_finds_a_phrase_that_was_streamed_through_both(cluster, other):
    session = record(cluster.api, tool("start"), chunk("Error: ENOSPC: no space"))
    record(other, chunk(" left on device"), chat("It’s  ÜBER", code=429), session=session)
    cluster.servers[0].wait_until_indexed()
    for words in ('"no space left on device"', '"it\'s über"'):
        assert session in other.get("/api/search", params={"q": words}).text
    assert other.get(f"/api/session/{session}/player/find", params={"q": "space left"}).json()


def test_the_tag_filter_takes_whole_tags(cluster, other):
    tags = ["café", "café au lait", '100% "sure"', "100"]
    sessions = {tag: record(cluster.api, chat("Hello")) for tag in tags}
    for tag, session in sessions.items():
        cluster.api.patch(f"/api/session/{session}", json={"tags": [tag]}).raise_for_status()
    for tag, session in sessions.items():
        listed = other.get("/api/sessions", params={"tag": tag}).json()["sessions"]
        assert [each["externalId"] for each in listed] == [session]


def test_a_scrub_reaches_rows_files_search_and_open_viewers(cluster, other):
    name = "Wombat Holdings"
    session = record(cluster.api, chat(f"About {name}"), tool("success", result=f"{'Long. ' * 20_000}{name.upper()}"))
    cluster.servers[0].wait_until_indexed()
    assert session in other.get("/api/search", params={"q": "wombat"}).text
    with watch(cluster.servers[0], share(cluster.api, session)) as viewer:
        before = json.loads(viewer.recv(30))["version"]
        reply = cluster.api.post(f"/api/session/{session}/scrub", json={"text": name}).json()
        frame_where(viewer, lambda frame: frame["version"] != before)
    assert reply["remaining"] == []
    exported = other.get(f"/api/session/{session}/export", params={"format": "jsonl"}).text
    assert ("Long. " * 20_000 in exported, "wombat" in exported.lower()) == (True, False)
    cluster.servers[0].wait_until_indexed()
    assert session not in other.get("/api/search", params={"q": "wombat"}).text


def test_a_revoked_link_ends_on_the_other_server(cluster):
    session, server = record(cluster.api, chat("Hello")), cluster.servers[0]
    link = share(cluster.api, session)
    page = f"{server.url}/api/share/{link.session}/replay"
    assert httpx.get(page, params=link.query).status_code == 200
    with watch(server, link) as viewer:
        viewer.recv(30)
        cluster.api.put(f"/api/session/{session}/share", json={"mode": "private"}).raise_for_status()
        assert httpx.get(page, params=link.query).status_code == 404
        with pytest.raises(ConnectionClosed, match="4404"):
            frame_where(viewer, lambda frame: False)


def test_a_revoked_key_stops_reading_at_once_and_recording_within_seconds(cluster):
    server = cluster.servers[0]
    key = server.new_key()
    with server.client(key) as api:
        session = record(api, chat("Hello"))
        with socket_to(server, key, session) as viewer:
            viewer.recv(30)
            prefix = key.partition(".")[0].removeprefix("rr_")
            assert server.sql(f"UPDATE sessions_app_apikey SET revoked = true WHERE prefix = '{prefix}' RETURNING 1")
            assert api.get(f"/api/session/{session}").status_code == 401
            with pytest.raises(ConnectionClosed, match="4404"):
                frame_where(viewer, lambda frame: False)

        def is_refused():
            return api.post("/api/events", json=chat("Late", sessionId=session)).status_code == 401

        assert eventually(is_refused, 10) if cluster.has_bus else is_refused()


def test_two_servers_given_a_conversations_spans_at_once_count_each_call_once(cluster, other):
    def send(api, one):
        response = api.post("/v1/traces", json=document(one))
        assert response.status_code == 200, response.text

    name, spans = str(uuid.uuid4()), []
    for turn in range(4):
        trace = uuid.uuid4().hex
        for one in runs.with_the_clients_span_as_a_sibling():
            times = {key: str(int(one[key]) + turn * 10**9) for key in ("startTimeUnixNano", "endTimeUnixNano")}
            spans.append(json.loads(json.dumps(one | times | {"traceId": trace}).replace('"run"', f'"{name}"')))
    random.Random(1).shuffle(spans)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send, cycle([cluster.api, other]), spans + spans[::3]))
    session = other.get(f"/api/session/{name}").json()
    counted = [session["stats"][figure] for figure in ("modelCalls", "toolCalls", "inputTokens", "outputTokens")]
    assert (counted, session["status"]) == ([8, 4, 100, 20], "stopped")
    assert {other.get(f"/api/session/{one['traceId']}").json().get("id", session["id"]) for one in spans} == {
        session["id"]
    }
