"""From a laptop's SQLite and folder to PostgreSQL and S3, and back."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from zipfile import ZipFile

import httpx
import pytest

from replay_project.backup.layout import table_path
from tests.people import chat, chunk, data_uri, png, tool
from tests.running import Server, new_database

pytestmark = pytest.mark.slow

PICTURE = png((400, 400))
EVENTS = [
    chat("查询北京天气 zanzibar", id="first", exact=2**63 + 1),
    {
        "type": "llmCall",
        "callId": "m",
        "status": "success",
        "messages": [{"content": "hi"}],
        "usage": {"inputTokens": 9},
    },
    tool("start", arguments={"command": "ls"}),
    chunk("README.md\n"),
    tool("error", result="long " * 10_000),
    tool("success", "b", "browser", screenshot=data_uri(PICTURE), id="shot"),
]


def record(api, events):
    return api.post("/api/events", json=[{"sessionId": "run", **event} for event in events]).json()


def everything_shown(server, key, link):
    with server.client(key) as api:
        shown = {
            route: api.get(f"/api/session/run/{route}").json() for route in ("replay?whole=true", "steps", "scores")
        }
        picture = shown["replay?whole=true"]["events"][-1]["screenshot"][-64:]
        shown["picture"] = api.get(f"/api/session/run/blobs/{picture}").content
        shown["part"] = api.get(f"/api/session/run/blobs/{picture}", headers={"Range": "bytes=9-300000"}).content
        shown["preview"] = api.get(f"/api/session/run/blobs/{picture}?small").content
        shown["hits"] = [hit["seq"] for hit in api.get("/api/search?q=北京").json()["results"]]
        shown["export"] = api.get("/api/session/run/export?format=zip").content[:2]
    shown["link"] = httpx.get(server.url + link).status_code
    return shown


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("laptop"), DATABASE_URL="")
    key, backup = server.new_key(), server.folder / "backup.zip"
    try:
        with server.start().client(key) as api:
            record(api, [*EVENTS, {"type": "runreelScore", "name": "fit", "value": 0.1, "targetEventId": "first"}])
            api.patch("/api/session/run", json={"userId": "u-1", "version": "1.2"})
            link = api.put("/api/session/run/share", json={"mode": "shared"}).json()["url"].removeprefix(server.url)
        server.wait_until_idle()
        server.run("backup", backup)
        return SimpleNamespace(key=key, link=link, backup=backup, shown=everything_shown(server, key, link))
    finally:
        server.kill()


def altered(backup, target, change):
    with ZipFile(backup) as source, ZipFile(target, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, change(name, source.read(name)))
    return target


def with_manifest(**fields):
    def change(name, data):
        if name != "manifest.json":
            return data
        manifest = json.loads(data)
        return json.dumps(manifest | fields | {"migrations": manifest["migrations"] | fields.get("migrations", {})})

    return change


def test_a_backup_plays_the_same_on_postgresql_and_s3_and_back(laptop, own_server, postgres, s3, tmp_path):
    shown = laptop.shown
    assert (shown["picture"], shown["part"], shown["hits"], shown["link"]) == (PICTURE, PICTURE[9:300001], [1], 200)
    assert laptop.backup.stat().st_mode & 0o077 == 0
    company = own_server(DATABASE_URL=new_database(postgres.url), **s3.environment())
    company.run("restore", laptop.backup)
    assert everything_shown(company.start(), laptop.key, laptop.link) == shown
    company.run("backup", tmp_path / "company.zip")
    with company.client(laptop.key) as api:
        reply = record(api, [EVENTS[0], chat("Recorded after the move")])
    assert (reply["accepted"], reply["duplicates"]) == (1, 1)
    assert "is not empty" in company.run("restore", laptop.backup, check=False).stderr

    stray = f"{company.environment['RUNREEL_S3_PREFIX']}/aa/{'a' * 64}"
    for name in (stray, f"{stray}.not-ours"):
        s3.client.put_object(Bucket="runreel", Key=name, Body=b"stray")
    assert httpx.get(f"{s3.url}/runreel/{stray}").status_code == 403
    assert company.run("sweep", "--older-than", 0).stdout.split() == [f"aa/{'a' * 64}"]
    assert s3.client.list_objects_v2(Bucket="runreel", Prefix=stray)["KeyCount"] == 1

    home = own_server(DATABASE_URL="")
    home.run("restore", tmp_path / "company.zip")
    assert everything_shown(home.start(), laptop.key, laptop.link) == shown


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_a_backup_taken_while_agents_record_is_one_moment(own_server, request, tmp_path, database):
    url = new_database(request.getfixturevalue("postgres").url) if database == "PostgreSQL" else ""
    busy, backup, is_over = own_server(DATABASE_URL=url), tmp_path / "backup.zip", threading.Event()
    key = busy.new_key()

    def keep_recording(api):
        steps = 0
        while not is_over.is_set():
            steps += 1
            assert record(api, [tool("start", str(steps)), tool("success", str(steps))])["accepted"] == 2
        return steps

    with busy.start().client(key) as api, ThreadPoolExecutor() as pool:
        # Enough that many requests land between the first table and the last.
        record(api, [chat("word " * 1000)] * 2000)
        recorded = pool.submit(keep_recording, api)
        try:
            busy.run("backup", backup)
        finally:
            is_over.set()
    with ZipFile(backup) as archive:
        rows = json.loads(archive.read("manifest.json"))["rows"]
        columns, session = map(json.loads, archive.read(table_path("sessions_app.session")).splitlines())
    totals = dict(zip(columns, session, strict=True))
    assert 0 < totals["tool_calls"] < recorded.result()
    assert (rows["events_app.step"], rows["events_app.event"]) == (totals["tool_calls"], totals["last_seq"])


def test_a_backup_that_is_newer_damaged_or_under_another_key_restores_nothing(laptop, own_server, tmp_path):
    server = own_server(DATABASE_URL="")
    changes = {
        "A newer Runreel": with_manifest(version=2),
        "should have 6 rows": lambda name, data: data.splitlines()[0] if name.endswith(".event.jsonl") else data,
    }
    for refusal, change in changes.items():
        assert refusal in server.run("restore", altered(laptop.backup, tmp_path / "b.zip", change), check=False).stderr
    other_key = {"RUNREEL_SECRET_KEY": "another key"}
    assert "another secret key" in server.run("restore", laptop.backup, check=False, **other_key).stderr
    assert "1 sessions, 6 events" in server.run("restore", laptop.backup, "--new-secret-key", **other_key).stdout
