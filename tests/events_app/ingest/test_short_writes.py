"""That long jobs leave gaps for other writers. `benchmarks.limits` measures the waits."""

from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from events_app.ingest import service
from events_app.models import Event
from runreel.redaction import Redactor
from sessions_app import sessions, writing
from sessions_app.models import Session
from tests.people import chat, chunk, tool
from tests.runreel.redaction.made_up_secrets import token


def test_a_post_that_fails_half_way_is_completed_by_sending_it_again(creator, monkeypatch):
    events = [chat("Hello", sessionId=f"run-{number:03}", id="first") for number in range(100)]
    store = service.store

    def fail_at_the_last(session, *arguments):
        if session.external_id == "run-099":
            raise service.InvalidInput("Not now.")
        return store(session, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(service, "store", fail_at_the_last)
        assert creator.send("POST", "/api/events", events).status_code == 400
    assert 0 < (kept := Event.objects.count()) < 100
    reply = creator.send("POST", "/api/events", events).json()
    assert (reply["accepted"], reply["duplicates"], len(reply["sessions"])) == (100 - kept, kept, 100)


def test_a_long_chunk_is_scanned_before_the_transaction(creator, monkeypatch):
    depths, scan, secret = [], Redactor.chunk, token()
    creator.record(chunk(f"It begins {secret[:12]}"))
    outside = len(connection.atomic_blocks)

    def noting_depth(*arguments):
        depths.append(len(connection.atomic_blocks))
        return scan(*arguments)

    monkeypatch.setattr(Redactor, "chunk", noting_depth)
    creator.record(chunk(f"{secret[12:]} " + "var a=1;" * 5000))
    assert depths == [outside]
    assert secret[12:] not in str(creator.events())


def test_work_after_a_commit_does_not_hold_the_writers_turn(transactional_db):
    is_held = []
    with writing.write_transaction():
        transaction.on_commit(lambda: is_held.append(writing._sqlite_writer.locked()))
        is_held.append(writing._sqlite_writer.locked())
    assert is_held == [connection.vendor == "sqlite", False]


def test_a_deletion_is_in_force_at_once_and_finished_after_a_crash(creator):
    session = creator.record(chat("Soon gone"), tool("start"))
    link = creator.share()
    # What would follow the commit is never run here, as after a crash.
    assert creator.delete("/api/session/run").status_code == 204
    assert Event.objects.count() == 2
    assert [creator.get(f"/api/session/{session}").status_code, link.page().status_code] == [404, 404]
    assert creator.read("/api/sessions")["sessions"] == []
    assert creator.record(chat("The name is free")) != session
    Session.with_deleted.filter(pk=session).update(deleted_at=timezone.now() - timedelta(hours=1))
    sessions.finish_deletions()
    assert (Event.objects.count(), Session.with_deleted.count()) == (1, 1)


@pytest.mark.parametrize("closes", [True, False])
def test_an_id_used_for_hundreds_of_calls_pairs_each_with_its_own_result(creator, closes):
    for first in range(0, 300, 50):
        calls = range(first, first + 50)
        started = [tool("start", arguments={"n": n}, timestamp=1_750_000_000_000 + n * 10) for n in calls]
        ended = [tool("success", result=n, timestamp=1_750_000_000_005 + n * 10) for n in calls if closes]
        creator.record(*sorted(started + ended, key=lambda event: event["timestamp"]))
    with CaptureQueriesContext(connection) as queries:
        creator.record(tool("start", timestamp=1_750_000_009_000), tool("error", timestamp=1_750_000_009_001))
    statuses = [step["status"] for step in creator.steps(limit=1000)]
    assert len(statuses) == 301
    assert (statuses[-1], len(set(statuses[:-1])), statuses[0] == "success") == ("error", 1, closes)
    assert all("LIMIT" in each["sql"] for each in queries if 'FROM "events_app_step"' in each["sql"])
