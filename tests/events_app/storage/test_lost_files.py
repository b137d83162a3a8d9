"""A file that has gone from storage costs what was in it, and nothing more."""

import pytest
from django.core.files.storage import default_storage

from events_app.maintenance import rebuild
from events_app.models import Blob, Event
from events_app.search import index
from events_app.storage import blobs
from runreel.errors import Unavailable
from sessions_app.models import Session
from sharing_app import gallery
from tests.people import chat, chunk, data_uri, digest_of, png, tool

LONG = "beginning " + "filler " * 6000 + "ending"


def lose_files():
    for digest in Blob.objects.values_list("pk", flat=True):
        default_storage.delete(blobs.path_of(digest))


def found(person, word):
    while index.catch_up():
        pass
    return len(person.read("/api/search", q=word)["results"])


@pytest.fixture(autouse=True)
def sessions(creator):
    call = {"type": "llmCall", "messages": [{"role": "user", "content": LONG}]}
    creator.record(chat(LONG), chunk(LONG), call, tool("success", "b", "browser", screenshot=data_uri(png(seed=31))))
    creator.record(chat("elsewhere"), session="other")


def test_indexing_goes_on_with_a_warning(creator, caplog):
    lose_files()
    assert [found(creator, word) for word in ("elsewhere", "beginning", "ending")] == [1, 2, 0]
    assert "is missing from storage" in caplog.text


def test_a_file_that_cannot_be_read_holds_up_only_its_own_session(creator, monkeypatch):
    def fail(digest):
        raise Unavailable

    monkeypatch.setattr(blobs, "read", fail)
    assert [found(creator, word) for word in ("elsewhere", "beginning")] == [1, 0]
    monkeypatch.undo()
    assert found(creator, "ending") == 2


def test_every_reading_route_answers(creator):
    image = digest_of(creator.events()[3]["screenshot"])
    link = creator.share(mode="public")
    lose_files()
    gallery.catch_up()
    routes = ["replay?whole=1", "events/1", "messages", "player/find?q=x", "player/panel?at=3&whole=1"]
    routes += [f"export?format={name}" for name in ("jsonl", "zip", "html", "atif", "otlp")]
    for prefix in ("session/run", f"share/{link.session}"):
        for route in routes:
            response = creator.get(f"/api/{prefix}/{route}")
            assert (response.status_code, bool(response.getvalue())) == (200, True), route
        assert creator.get(f"/api/{prefix}/blobs/{image}?small=1").status_code == 404
    assert creator.read("/api/session/run/events/1")["longValues"][0]["length"] == len(LONG)


def test_rebuild_scrub_and_delete_work(creator, committed):
    assert found(creator, "ending") == 2
    lose_files()
    rebuild.rebuild(Session.objects.get(external_id="run"))
    assert found(creator, "ending") == 0
    with committed():
        assert creator.send("POST", "/api/session/run/scrub", {"text": "beginning"}).json()["changed"] == 3
    with committed():
        assert creator.delete("/api/session/run").status_code == 204
    assert (Event.objects.count(), Blob.objects.count()) == (1, 0)
