from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from events_app.models import Blob, Event, Step
from events_app.search import index
from events_app.storage import blobs
from sessions_app import projects, retention
from sessions_app.models import Project, Session
from sharing_app.models import ShareLink
from tests.people import chat, data_uri, digest_of, png, tool
from tests.runreel.redaction.made_up_secrets import token


def age(**ago):
    Session.objects.update(updated_at=timezone.now() - timedelta(**ago))


def test_a_given_title_stays_and_metadata_is_merged(creator):
    created = creator.send(
        "POST", "/api/sessions", {"sessionId": "a/b", "title": "Given", "metadata": {"a": 1, "b": 2}}
    )
    assert created.status_code == 201
    creator.record(chat("Prompt"), session="a/b")
    session = creator.send("PATCH", "/api/session/a/b", {"metadata": {"a": None, "c": 3}}).json()
    assert (session["title"], session["metadata"], session["stats"]["inputTokens"]) == ("Given", {"b": 2, "c": 3}, None)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({}, "ba"),
        ({"tag": "ci"}, "a"),
        ({"tag": "北京"}, "b"),
        ({"failed": 1}, "b"),
        ({"q": "ALPHA"}, "a"),
        ({"limit": 1}, "b"),
        ({"status": "error"}, ""),
    ],
)
def test_the_list_is_filtered(creator, query, names):
    creator.send("POST", "/api/sessions", {"sessionId": "a", "title": "Alpha", "tags": ["ci"]})
    creator.send("POST", "/api/sessions", {"sessionId": "b", "tags": ["CI", "北京", 'x"ci']})
    creator.record(tool("error"), session="b")
    assert [session["externalId"] for session in creator.read("/api/sessions", **query)["sessions"]] == list(names)


def test_a_projects_own_patterns_apply_and_masks_are_counted(creator):
    Project.objects.update(redaction_patterns="ACME-[0-9]+", redaction_exceptions="ACME-0")
    creator.record(chat(f"ACME-0 ACME-12 {token()}"))
    session = creator.read("/api/session/run")
    assert session["title"] == "ACME-0 [REDACTED:custom] [REDACTED:github-token]"
    assert session["masks"] == {"custom": 1, "github-token": 1}


def test_a_silent_run_goes_stale_until_it_speaks(creator):
    creator.record(tool("start"))
    creator.record({"type": "statusUpdate", "agentStatus": "stopped"}, session="done")
    age(hours=1)
    assert retention.mark_stale() == 1
    assert creator.read("/api/session/run")["status"] == "stale"
    creator.record(tool("success"))
    assert creator.read("/api/session/run")["status"] == "running"


def test_retention_spares_the_pinned_the_recent_and_other_projects(creator, outsider):
    for name in ("old", "older", "pinned"):
        creator.record(chat(name), session=name)
    outsider.record(chat("kept"), session="theirs")
    creator.send("PATCH", "/api/session/pinned", {"pinned": True})
    age(days=15)
    creator.record(chat("new"), session="recent")
    assert retention.prune() == []
    Project.objects.filter(name="ours").update(retention_days=14)
    assert [len(retention.prune(1)) for _ in range(3)] == [1, 1, 0]
    assert set(Session.objects.values_list("external_id", flat=True)) == {"pinned", "recent", "theirs"}


def test_deleting_a_session_leaves_only_what_another_holds(creator, outsider, committed):
    common, own = (tool("success", name="browser", screenshot=data_uri(png(seed=seed))) for seed in (801, 802))
    session = creator.record(common, own, chat("xylophone"))
    outsider.record(common)
    paths = [blobs.path_of(digest_of(event["screenshot"])) for event in creator.events()[:2]]
    creator.browser.post(f"/admin/sessions_app/session/{session}/change/", {"title": "xylophone", "mode": "shared"})
    index.catch_up()

    def counts():
        query = "event_words MATCH 'xylophone'" if connection.vendor == "sqlite" else "words @@ 'xylophone'"
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT count(*) FROM event_words WHERE {query}")
            return [
                cursor.fetchone()[0],
                *(model.objects.count() for model in (Event, Step, Blob, ShareLink, LogEntry)),
            ]

    assert counts() == [1, 4, 3, 2, 1, 1]
    with committed():
        creator.delete("/api/session/run")
    assert counts() == [0, 1, 1, 1, 0, 0]
    assert list(map(default_storage.exists, paths)) == [True, False]


def test_finding_a_key_again_takes_one_query(creator, django_assert_num_queries):
    projects.find_key(creator.key)
    with django_assert_num_queries(1):
        key = projects.find_key(creator.key)
        assert (key.user.get_username(), key.project.redaction_policy.builtin) == ("creator", True)
