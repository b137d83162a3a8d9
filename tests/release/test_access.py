"""The keys, passwords, memberships and links that a release stored."""

import httpx
import pytest

from tests.release.answers import all_that_a_link_shows, ask, changed_answers, link_route, log_in
from tests.running import eventually

ORCHARD = "/api/session/v1-orchard"


@pytest.fixture
def browser(installation):
    with httpx.Client(base_url=installation.url, timeout=60) as client:
        yield client


@pytest.mark.parametrize(
    ("key", "method", "path", "status"),
    [
        ("member", "GET", ORCHARD, 200),
        ("member", "DELETE", ORCHARD, 403),
        ("reader", "GET", ORCHARD, 200),
        ("reader", "GET", f"{ORCHARD}/share", 403),
        ("revoked", "GET", ORCHARD, 401),
        ("outsider", "GET", ORCHARD, 404),
    ],
)
def test_a_key_may_do_what_it_could(release, browser, key, method, path, status):
    response = browser.request(method, path, headers={"Authorization": f"Bearer {release.keys[key]}"})
    assert response.status_code == status


def test_a_project_still_forbids_sharing(release, installation):
    with installation.client(release.keys["outsider"]) as client:
        assert client.put("/api/session/v1-pinned/share", json={"mode": "shared"}).status_code == 403


def test_a_password_opens_its_users_projects(release, browser):
    assert log_in(browser, "bob", release.expected["password"])
    assert {session["project"] for session in ask(browser, "/api/sessions")["sessions"]} == {"team"}
    assert "The orchard" in browser.get("/session/v1-orchard").text


@pytest.mark.parametrize("name", ["shared", "public", "extra", "clip"])
def test_a_link_shows_what_it_showed_and_no_more(release, installation, browser, name):
    link = release.expected["links"][name]
    assert browser.get(link["url"]).status_code == 200
    # These include a 404 for each event and file that it withheld.
    assert changed_answers(browser, link["answers"]) == []
    # A reply may gain fields, so they are searched too.
    given = [path for path, answer in link["answers"].items() if answer != 404]
    shown = all_that_a_link_shows(installation, link["url"], given)
    assert [word for word in link["hidden"] if word in shown] == []


@pytest.mark.parametrize("name", ["expired", "rotated", "keyless"])
def test_a_link_that_had_ended_stays_shut(release, browser, name):
    link = release.expected["ended links"][name]
    assert ask(browser, link) == ask(browser, link_route(link, "replay")) == 404


def test_the_gallery_finds_a_public_session_by_the_words_that_it_shows(release, browser):
    link = release.expected["links"]["public"]
    eventually(lambda: link["url"] in browser.get("/explore?q=clover").text)
    assert [word for word in link["hidden"] if link["url"] in browser.get("/explore", params={"q": word}).text] == []
