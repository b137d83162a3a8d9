"""Start-up checks, stopping, and rebuilding."""

import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain

import pytest
from click.testing import CliRunner
from django.db import connection
from websockets.exceptions import ConnectionClosed

from events_app.ingest.bus import shards
from events_app.maintenance import rebuild
from events_app.models import Event, ModelCall, Step, ToolDay
from replay_project.commands import repair
from replay_project.config import checks
from sessions_app.models import Session
from tests.people import chat, chunk, tool
from tests.running import eventually
from tests.services.traffic import socket_to


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({}, None),
        ({"RUNREEL_PUBLIC_URL": "https://runreel.test", "RUNREEL_BEHIND_PROXY": True}, None),
        ({"RUNREEL_PUBLIC_URL": "https://runreel.test"}, "RUNREEL_BEHIND_PROXY"),
        ({"RUNREEL_PUBLIC_URL": "runreel.test"}, "must be like"),
        ({"RUNREEL_PUBLIC_URL": "http://runreel.test", "DEBUG": True}, "RUNREEL_DEBUG"),
        ({"RUNREEL_BUS": True}, "needs REDIS_URL"),
        ({"REDIS_URL": "127.0.0.1"}, "must begin with"),
        ({"RUNREEL_S3_ENDPOINT_URL": "http://127.0.0.1"}, "without RUNREEL_S3_BUCKET"),
        ({"RUNREEL_S3_BUCKET": "runreel", "RUNREEL_S3_ACCESS_KEY_ID": "half"}, "Set both"),
    ],
)
def test_a_wrong_combination_of_settings_is_named(given, named, settings, monkeypatch):
    for name, value in given.items():
        monkeypatch.setenv(name, value) if "_S3_" in name else setattr(settings, name, value)
    assert [named in problem.message for problem in checks.in_settings() if problem.is_error] == [True] * bool(named)


def test_an_old_sqlite_is_named(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    assert ["3.35" in problem.message for problem in checks.in_settings()] == [True] * (connection.vendor == "sqlite")


@pytest.mark.parametrize(("version", "is_refused"), [("6.0.16", True), ("6.2.0", False), ("10.0.1", False)])
def test_an_old_redis_is_named(redis, settings, monkeypatch, version, is_refused):
    settings.REDIS_URL = redis.url
    shards.client.cache_clear()
    monkeypatch.setattr(shards.client(), "info", lambda section: {"redis_version": version})
    problems = list(checks.in_services())
    shards.client.cache_clear()
    assert ["6.2" in problem.message for problem in problems] == [True] * is_refused


def test_the_bus_refuses_a_redis_that_would_forget(redis, settings):
    settings.REDIS_URL, settings.RUNREEL_BUS = redis.url, True
    shards.client.cache_clear()
    assert list(checks.in_services()) == []
    try:
        redis.client.config_set("appendonly", "no")
        assert [(problem.is_error, "appendonly" in problem.message) for problem in checks.in_services()] == [
            (True, True)
        ]
    finally:
        redis.client.config_set("appendonly", "yes")
        eventually(
            lambda: not any(redis.client.info()[f"aof_rewrite_{stage}"] for stage in ("scheduled", "in_progress"))
        )
        shards.client.cache_clear()


@pytest.mark.parametrize(("bucket", "refusal"), [("open", "Make it private"), ("absent", "cannot be used")])
@pytest.mark.slow
def test_a_server_does_not_start_on_a_public_or_missing_bucket(own_server, s3, bucket, refusal):
    server = own_server(DATABASE_URL="", **s3.environment() | {"RUNREEL_S3_BUCKET": bucket})
    with pytest.raises(AssertionError, match=refusal):
        server.start()


@pytest.mark.slow
def test_a_stopping_server_finishes_its_requests_and_sends_viewers_away(own_server):
    server = own_server(DATABASE_URL="", RUNREEL_UPKEEP="false")
    key, event = server.new_key(), chat("hello", sessionId="run")

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) == 0

    with server.start().client(key) as api, server.client(key) as kept_alive, ThreadPoolExecutor() as pool:
        kept_alive.post("/api/events", json=event)
        database = sqlite3.connect(server.folder / "data/runreel.db")
        with socket_to(server, key, "run") as viewer, closing(database):
            viewer.recv(30)
            database.execute("BEGIN IMMEDIATE")
            # Its file is written just before it comes to wait for the database.
            held = pool.submit(api.post, "/api/events", json=event | {"url": "data:text/plain,file"})
            eventually(lambda: list(server.folder.glob("data/blobs/*/*")))
            server.process.terminate()
            eventually(lambda: not is_listening())
            assert kept_alive.post("/api/events", json=event).status_code == 503
            with pytest.raises(ConnectionClosed, match="4503"):
                viewer.recv(30)
        assert held.result().json()["accepted"] == 1
    assert (server.process.wait(30), "Traceback" in server.output) == (0, False)


def test_rebuilding_gives_what_ingestion_gave(creator, monkeypatch):
    def everything():
        tables = [
            [row | {"id": 0} for row in table.objects.order_by("seq").values()] for table in (Event, Step, ModelCall)
        ]
        session = Session.objects.values().get() | {"rewrites": 0}
        return (
            *chain(*tables),
            session,
            sorted(ToolDay.objects.values_list("name", "calls")),
            creator.read("/api/search", q="quokka"),
        )

    model_call = {"type": "llmCall", "callId": "m", "model": "gpt-4o", "messages": [{"content": "hi"}]}
    creator.record(chat("A quokka", id="title", timestamp=1e12), tool("success", "early"), tool("start"), chunk("out"))
    creator.record(
        model_call | {"status": "start"}, tool("start", "early"), chat("Revised", id="title", timestamp=1e12)
    )
    creator.record(
        tool("error", result="long " * 10_000), model_call | {"status": "success", "usage": {"inputTokens": 9}}
    )
    creator.record(tool("start", "open", agentId="helper", parentActionId="a"))
    creator.send("PATCH", "/api/session/run", {"ended": True})
    Session.objects.update(review_due=Session.objects.get().created_at)
    rebuild.catch_up()
    before = everything()

    Step.objects.all().delete()
    Event.objects.update(row=0, kind="other")
    Session.objects.update(tool_calls=99, input_tokens=None, title="Wrong")
    monkeypatch.setattr(rebuild, "_EVENTS_A_PAGE", 3)
    monkeypatch.setattr(repair.installation, "prepare", connection.ensure_connection)
    assert CliRunner().invoke(repair.rebuild, catch_exceptions=False).output == "Rebuilt 1 sessions.\n"
    for part, expected in zip(everything(), before, strict=True):
        assert part == expected
