"""Small posts that share a transaction."""

import base64
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import OperationalError

from events_app.ingest import service, small_posts
from events_app.ingest.small_posts import Gathering, Post, store_together
from events_app.models import Event
from sessions_app.models import Project, Session
from tests.people import chat
from tests.running import eventually

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def post(db):
    user = User.objects.create(username="ada")

    def make(sent, project="p"):
        body = sent if isinstance(sent, bytes) else json.dumps(sent).encode()
        return Post(Project.objects.get_or_create(name=project)[0], user, body, "http://here")

    return make


def test_each_post_of_a_group_has_its_own_reply_project_and_masking(post):
    first, second = chat(f"Use {SECRET}", id="a", sessionId="run"), chat("More", id="b", sessionId="run")

    replies = store_together([post(first), post(second), post(first), post(first, "other")])

    figures = [(each["accepted"], each["duplicates"], each["sessions"][0]["lastSeq"]) for each in replies]
    assert figures == [(1, 0, 1), (1, 0, 2), (0, 1, 2), (1, 0, 1)]
    assert dict(Session.objects.values_list("project__name", "last_seq")) == {"p": 2, "other": 1}
    assert SECRET not in str(list(Event.objects.values_list("payload")))


@pytest.mark.parametrize(
    "sent",
    [
        b"{",
        [],
        [chat("Good", sessionId="apart"), {"type": "chat"}],
        [chat("Many", sessionId=f"run-{number}") for number in range(5)],
        {
            "sessionId": "apart",
            "type": "file",
            "url": "data:image/png;base64," + base64.b64encode(bytes(3000)).decode(),
        },
        {"sessionId": "apart", "type": "retraction", "eventIds": ["a"]},
    ],
    ids=["not JSON", "empty", "partly bad", "many sessions", "a file", "a retraction"],
)
def test_a_faulty_or_slow_post_is_left_out_whole(post, sent):
    apart, kept = store_together([post(sent), post(chat("Hello", sessionId="run"))])
    assert (apart, kept["accepted"]) == (None, 1)
    assert [session.external_id for session in Session.objects.all()] == ["run"]


def test_a_post_that_breaks_a_group_leaves_nothing_of_it_stored(post, monkeypatch):
    store = service.store
    monkeypatch.setattr(service, "store", lambda s, *rest: 1 / 0 if s.external_id == "bad" else store(s, *rest))
    assert store_together([post(chat("Hello", sessionId=name)) for name in ("good", "bad")]) == [None, None]
    assert not Event.objects.exists()


@pytest.mark.parametrize("failure", [None, OperationalError("database or disk is full")])
def test_posts_that_come_during_a_commit_share_the_next_and_its_outcome(monkeypatch, failure):
    gathering, groups, go_on = Gathering(), [], threading.Event()

    def held_store(posts):
        groups.append(len(posts))
        go_on.wait(30)
        if failure and len(groups) == 2:
            raise failure
        return [each.body for each in posts]

    monkeypatch.setattr(small_posts, "store_together", held_store)
    monkeypatch.setattr(small_posts, "are_gathered", lambda: True)
    bodies = [b"%d" % number for number in range(6)]
    with ThreadPoolExecutor(6) as senders:
        first = senders.submit(gathering.store, Post(None, None, b"first", ""))
        eventually(lambda: groups)
        later = [senders.submit(gathering.store, Post(None, None, body, "")) for body in bodies[:5]]
        eventually(lambda: len(gathering._waiting) == 5)
        assert not any(each.done() for each in later)
        go_on.set()

    assert (first.result(), groups) == (b"first", [1, 5])
    assert [each.exception() or each.result() for each in later] == ([failure] * 5 if failure else bodies[:5])
    assert gathering.store(Post(None, None, bodies[5], "")) == bodies[5]


@pytest.mark.slow
def test_every_post_that_a_crowd_saw_acknowledged_survives_a_kill(own_server):
    server = own_server().start()
    chooser = random.Random(1)
    sent = [chat(f"Line {n}", id=f"e{n}", sessionId=f"run-{chooser.randrange(8)}") for n in range(300)]
    bad = set(chooser.sample(range(300), 20))
    with server.client(server.new_key()) as api, ThreadPoolExecutor(24) as senders:
        bodies = [event | {"type": None} if at in bad else event for at, event in enumerate(sent)]
        replies = list(senders.map(lambda body: api.post("/api/events", json=body), bodies))
    server.kill()

    assert [reply.status_code for reply in replies] == [400 if at in bad else 200 for at in range(300)]
    told = [reply.json()["sessions"][0] for reply in replies if reply.is_success]
    assert [each["externalId"] for each in told] == [e["sessionId"] for at, e in enumerate(sent) if at not in bad]
    assert len({(each["id"], each["lastSeq"]) for each in told}) == 280
    assert server.sql("SELECT count(*) FROM events_app_event") == 280
