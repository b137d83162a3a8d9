"""The bus's two halves in this process, with a real Redis between them."""

import hashlib
import json
import threading
import zlib
from types import SimpleNamespace

import msgspec
import pytest
from click.testing import CliRunner
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError

from events_app.ingest.bus import shards, worker
from events_app.maintenance import sweep
from replay_project.commands.worker import bus as bus_command
from sessions_app.api import auth
from sessions_app.models import ApiKey
from tests.people import chat, chunk, data_uri, png, tool
from tests.runreel.redaction.made_up_secrets import token


@pytest.fixture(autouse=True)
def bus(db, redis, settings):
    settings.REDIS_URL, settings.RUNREEL_BUS = f"{redis.url}/1", True
    shards.client.cache_clear()
    shards.client().flushdb()
    yield
    shards.client.cache_clear()


def post(person, *events, session="run"):
    return person.send("POST", "/api/events", [{"sessionId": session, **event} for event in events])


def work():
    while waiting := shards.waiting():
        assert all(map(worker.take_turn, waiting))


def command(*arguments):
    return CliRunner().invoke(bus_command, arguments, catch_exceptions=False).output


def test_a_score_goes_by_bus_and_is_stored_once(creator):
    for _ in range(2):
        post(creator, chat("hello", id="a"), {"type": "runreelScore", "id": "s", "name": "right", "value": True})
        work()
    [score] = creator.read("/api/session/run/scores")["scores"]
    assert (score["value"] is True, len(creator.events())) == (True, 1)


def test_the_reply_has_null_for_what_is_not_known_yet(creator):
    response = post(creator, chat("hello", big=2**70), {"no": "type"}, session="a/b")
    reply = response.json()
    assert (response.status_code, reply["accepted"], reply["duplicates"], len(reply["rejected"])) == (202, 1, None, 1)
    [session] = reply["sessions"]
    assert session == {"id": None, "externalId": "a/b", "lastSeq": None, "url": "http://testserver/session/a%2Fb"}
    assert post(creator, {"no": "type"}).status_code == 400
    work()
    assert creator.events("a/b")[0]["big"] == 2**70
    assert creator.browser.get(session["url"]).status_code == 200


def test_an_importer_can_ask_to_go_round_the_bus(creator):
    response = creator.send("POST", "/api/events?direct=true", chat("hello", sessionId="run"))
    assert (response.status_code, response.json()["sessions"][0]["lastSeq"], shards.waiting()) == (200, 1, {})


def test_a_split_secret_never_reaches_redis_however_requests_are_repeated(creator, redis):
    secret = token(seed=5)
    for cut in range(1, len(secret)):
        first = chunk(f"$ {secret[:cut]}", f"cut-{cut}", id=f"first-{cut}")
        second = chunk(f"{secret[cut:]}\n", f"cut-{cut}", id=f"second-{cut}")
        for events in ([first], [first], [second], [second], [first, second]):
            assert post(creator, *events).status_code == 202
    work()
    stored = [event["content"] for event in creator.events()]
    assert len(stored) == 2 * (len(secret) - 1)
    for part in (secret[4:22], secret[-18:]):
        assert (redis.has_written(part), part in "".join(stored)) == (False, False)
    assert redis.has_written("[REDACTED:")


def test_scrubbing_drops_the_streams_last_lines(creator, committed):
    post(creator, chunk("zanzibar quokka\n"))
    work()
    assert shards.client().keys("*chunks*")
    with committed():
        creator.send("POST", "/api/session/run/scrub", {"text": "zanzibar"})
    assert not shards.client().keys("*chunks*")


def test_a_waiting_file_is_off_the_bus_and_outlives_a_sweep_and_its_other_holder(creator, committed):
    picture = png((64, 64), seed=41)
    event = tool("success", name="browser", screenshot=data_uri(picture))
    post(creator, event, session="earlier")
    work()
    post(creator, event)
    assert shards.backlog().size < len(picture) / 10
    with committed():
        creator.delete("/api/session/earlier")
    for name in sweep.orphans(0):
        sweep.delete(name)
    work()
    digest = creator.events()[0]["screenshot"][-64:]
    assert creator.get(f"/api/session/run/blobs/{digest}").getvalue() == picture
    assert sweep.orphans(0) == []


def test_an_entry_that_the_first_release_left_waiting_is_stored(creator):
    """Names and forms are spelled out as 0.1.0 wrote them, so that none follows a change to the code."""
    project, picture, redis = creator.project.pk, png(seed=42), shards.client()
    file = ["image/png", hashlib.sha256(picture).hexdigest()]
    masked = "pushing with [REDACTED:github-token]"
    events = [
        (tool("success", "look", "browser", screenshot=f"blob:image/png;sha256,{file[1]}"), {}, [file]),
        (tool("start", "push"), {}, []),
        (chunk(masked, "push"), {"github-token": 1}, []),
    ]
    items = [
        [{"sessionId": "run", "id": f"e{at}", "timestamp": 1_750_000_000_000 + at, **event}, at - 2**62, *rest]
        for at, (event, *rest) in enumerate(events)
    ]
    body = json.dumps({"project": project, "user": creator.user.pk, "session": "run", "items": items})
    parcel = default_storage.save("pending/first", ContentFile(msgspec.msgpack.encode([[file, picture]])))
    redis.xadd(f"runreel:bus:shard:{zlib.crc32(f'{project}:run'.encode()) % 32}", {"body": body, "parcel": parcel})
    redis.incrby("runreel:bus:bytes", len(body))
    redis.sadd("runreel:bus:parcels", parcel)
    memory = {"streams": {"6044398613827370": [1, f"ALNUM|{masked}"]}, "recent": {1: [[masked], {"github-token": 1}]}}
    redis.set(f"runreel:bus:chunks:{project}:run", msgspec.msgpack.encode(memory))

    # The rest of the secret comes after the upgrade.
    post(creator, chunk("7Lm2Vb9Tk4Rn6Yp3Hs5Jd0Fg8Ca1Ue done", "push"))
    assert parcel not in sweep.orphans(0)
    work()

    assert [event.get("content") for event in creator.events()] == [None, None, masked, " done"]
    assert creator.get(f"/api/session/run/blobs/{file[1]}").getvalue() == picture
    assert (shards.backlog(), default_storage.exists(parcel)) == ((0, 0, 0, 0), False)


def test_a_full_bus_asks_for_the_request_again(creator, settings):
    settings.RUNREEL_BUS_MAX_BYTES = 100
    assert post(creator, chat("x" * 100)).status_code == 202
    refused = post(creator, chat("second"))
    assert (refused.status_code, refused["Retry-After"], "RUNREEL_BUS_MAX_BYTES" in refused.text) == (503, "2", True)
    work()
    assert post(creator, chat("second")).status_code == 202


def test_an_entry_that_cannot_be_stored_is_set_aside_and_holds_nothing_up(creator, monkeypatch):
    commit = worker.commit

    def choke(project, user, batches, *rest):
        if any(each.event["content"] == "bad" for each in batches["run"]):
            raise ValueError("cannot be stored")
        commit(project, user, batches, *rest)

    for content in ("one", "bad", "two", "bad"):
        post(creator, chat(content))
    with monkeypatch.context() as patch:
        patch.setattr(worker, "commit", choke)
        work()
    assert [event["content"] for event in creator.events()] == ["one", "two"]
    assert command("status").count("session 'run', 1 events  ValueError: cannot be stored") == 2
    command("discard", next(shards.entries_set_aside()).id)
    command("retry")
    work()
    assert sorted(event["content"] for event in creator.events()) == ["bad", "one", "two"]
    assert shards.backlog() == (0, 0, 0, 0)


def test_a_worker_that_dies_after_its_commit_leaves_no_duplicate(creator, monkeypatch):
    post(creator, chat("has no id"))
    [shard] = shards.waiting()
    with monkeypatch.context() as patch:
        patch.setattr(shards, "remove", lambda entries: None)
        worker.take_turn(shard)
    with shards.client().lock(f"{shard}:lease"):
        assert worker._round(threading.Event()) > 0
    assert shards.waiting()
    work()
    assert len(creator.events()) == 1


def test_a_known_key_outlasts_the_database_for_a_while(creator, teammate, monkeypatch, settings):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(auth, "time", clock)

    def database_down(text):
        raise OperationalError

    now = 0
    assert post(creator, chat("x")).status_code == 202
    with monkeypatch.context() as patch:
        patch.setattr(auth, "find_key", database_down)
        now = settings.RUNREEL_BUS_KEY_GRACE_SECONDS - 1
        assert [post(person, chat("x")).status_code for person in (creator, teammate)] == [202, 503]
        assert creator.get("/api/sessions").status_code == 503
        now += 1
        assert post(creator, chat("x")).status_code == 503
    assert post(creator, chat("x")).status_code == 202
    ApiKey.objects.update(revoked=True)
    now += 5
    assert post(creator, chat("x")).status_code == 401
