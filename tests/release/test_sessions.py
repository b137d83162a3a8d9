"""The sessions that a release stored."""

import json

import pytest

from tests.release.answers import ask, changed_answers, differences


@pytest.mark.parametrize("session", ["v1-orchard", "v1-meadow", "v1-trace", "v1-log"])
def test_a_session_reads_as_it_did(release, owner, session):
    assert changed_answers(owner, release.expected["sessions"][session]) == []


def test_search_finds_what_it_found(release, installation, owner):
    installation.wait_until_indexed()
    assert changed_answers(owner, release.expected["searches"]) == []


def test_what_was_sent_before_is_not_stored_again(release, owner):
    sent = json.loads(release.read("sent.json.gz"))
    # Another test deletes that one.
    events = [event for event in sent["/api/events"] if event["sessionId"] != "v1-spare"]
    receipt = owner.post("/api/events", json=events).json()
    assert (receipt["accepted"], receipt["duplicates"], receipt["rejected"]) == (0, len(events), [])


def test_spans_that_are_sent_again_replace_their_events(release, owner):
    def outline():
        replay = owner.get("/api/session/v1-trace/replay").json()
        said = [(event["type"], event.get("content")) for event in replay["events"] if event["type"] != "statusUpdate"]
        return said, replay["session"]["stats"] | {"events": None}

    before = outline()
    owner.post("/v1/traces", json=json.loads(release.read("sent.json.gz"))["/v1/traces"]).raise_for_status()
    assert outline() == before


def test_a_run_carries_on_from_inside_a_step_and_a_secret(release, installation, owner):
    paused = release.expected["paused run"]
    assert owner.post("/api/events", json=paused["rest"]).json()["accepted"] == len(paused["rest"])
    assert changed_answers(owner, paused["answers"]) == []


def test_a_session_can_be_deleted_and_takes_only_its_own(release, installation, owner):
    installation.wait_until_indexed()
    link = owner.get("/api/session/v1-spare/share").json()["url"]
    assert [hit["externalId"] for hit in ask(owner, "/api/search?q=thistle")["results"]] == ["v1-spare"]

    assert owner.delete("/api/session/v1-spare").status_code == 204

    assert ask(owner, "/api/session/v1-spare") == ask(owner, link) == 404
    assert ask(owner, "/api/search?q=thistle")["results"] == []
    # The two held the same picture.
    files = {path: it for path, it in release.expected["sessions"]["v1-orchard"].items() if "/blobs/" in path}
    assert changed_answers(owner, files) == []


def test_a_pinned_session_outlives_its_retention(release, installation):
    with installation.client(release.keys["outsider"]) as client:
        listed = ask(client, "/api/sessions")["sessions"]
    assert list(differences([{"externalId": "v1-pinned", "pinned": True, "stats": {"events": 2}}], listed)) == []
