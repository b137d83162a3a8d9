"""The admin says truly who can see a session, and what a delete takes."""

import re
from datetime import UTC, datetime

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from events_app.models import Comment
from sessions_app import sessions
from sessions_app.models import ApiKey, Project, Session
from sharing_app.models import ShareLink
from tests.people import chat, tool
from tests.sessions_app.admin_pages import PROJECTS, SESSIONS, USERS, Tab, superuser

PAST = datetime(2020, 1, 1, tzinfo=UTC)


def counts(response):
    return {label: int(count) for label, count in re.findall(r">([\w ]+): <b>(\d+)</b>", response.text)}


def test_the_list_and_its_filter_go_by_the_links_in_force(creator):
    ids = {name: creator.record(tool("success"), session=name) for name in ("own", "open", "old", "clip", "both")}
    creator.share("open", mode="public")
    creator.share("old", mode="public")
    creator.share("both")
    ShareLink.objects.exclude(session=ids["open"]).update(expires_at=PAST)
    for name in ("clip", "both"):
        creator.add_link(name, firstStep=1, lastStep=1)

    def listed(mode):
        table = creator.browser.get(SESSIONS, {"mode": mode}).context["cl"]
        return {row.external_id: strip_tags(table.model_admin.sharing(row)) for row in table.result_list}

    assert listed("public") == {"open": "Public" + "Copy link"}
    assert listed("shared") == {"clip": "1 clip only", "both": "1 clip only"}
    assert listed("private") == {"own": "Private", "old": "Expired"}
    assert listed("expired") == {"old": "Expired"}


def test_an_expiry_has_its_zone_and_an_expired_link_is_not_offered(creator, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    session = creator.record(chat("hello"))
    key = creator.share(expiresAt="2099-01-01T00:00:00Z").query["key"]
    ApiKey.objects.update(expiry_date=datetime(2099, 1, 1, tzinfo=UTC))
    pages = [f"{SESSIONS}{session}/change/", "/admin/sharing_app/sharelink/", "/admin/sessions_app/apikey/"]
    assert all("2099-01-01 09:00 JST" in creator.browser.get(url).text for url in pages)

    ShareLink.objects.update(expires_at=PAST)
    assert "expired at 2020-01-01 09:00 JST" in creator.browser.get(pages[0]).text
    assert not any(key in creator.browser.get(url).text for url in [*pages, SESSIONS])


@pytest.fixture
def recorded(creator, teammate):
    ids = [teammate.record(chat("a"), chat("b"), session=name) for name in "abc"]
    teammate.send("PATCH", "/api/session/a", {"pinned": True})
    teammate.send("POST", "/api/session/a/comments", {"seq": 1, "text": "Look"})
    teammate.share("b")
    ShareLink.objects.update(expires_at=PAST)
    teammate.add_link("a")
    return ids


def test_deleting_sessions_says_what_goes(creator, recorded):
    one = {"Sessions": 1, "Pinned sessions": 1, "Events": 2, "Comments": 1, "Scores": 0, "Links in force": 1}
    assert counts(creator.browser.get(f"{SESSIONS}{recorded[0]}/delete/")) == one
    costs = []
    for chosen in (recorded[:1], recorded):
        with CaptureQueriesContext(connection) as queries:
            page = creator.browser.post(SESSIONS, {"action": "delete_selected", "_selected_action": chosen})
        costs.append(len(queries))
    assert (counts(page), costs[1]) == (one | {"Sessions": 3, "Events": 6}, costs[0])


def test_a_bulk_delete_names_the_sessions_that_are_not_ones_own(creator, teammate, recorded):
    theirs = creator.record(chat("Quarterly figures"))
    form = {"action": "delete_selected", "_selected_action": [*recorded, theirs]}
    assert "<li>Quarterly figures</li>" in teammate.browser.post(SESSIONS, form).text
    assert teammate.browser.post(SESSIONS, form | {"post": "yes"}).status_code == 403
    assert Session.objects.count() == 4


def test_deleting_a_project_says_what_goes_and_takes_a_session_at_a_time(creator, outsider, recorded, monkeypatch):
    outsider.record(chat("elsewhere"))
    url = f"{PROJECTS}{creator.project.pk}/delete/"
    of_sessions = {"Sessions": 3, "Pinned sessions": 1, "Events": 6, "Comments": 1, "Scores": 0, "Links in force": 1}
    assert counts(creator.browser.get(url)) == of_sessions | {"API keys in force": 2, "Members": 2}
    deleted, delete = [], sessions.delete
    monkeypatch.setattr(sessions, "delete", lambda session, by: (deleted.append(str(session.pk)), delete(session, by)))
    assert Tab(creator.browser, url).save()
    assert (sorted(deleted), Project.objects.get().name, Session.objects.count()) == (sorted(recorded), "theirs", 1)


@pytest.mark.parametrize("in_bulk", [False, True])
def test_a_user_is_deleted_with_their_keys_and_their_work_stays(creator, teammate, recorded, in_bulk):
    assert Tab(teammate.browser, f"{SESSIONS}{recorded[0]}/change/").save(tags="logged")
    root, url = superuser(), USERS if in_bulk else f"{USERS}{teammate.user.pk}/delete/"
    form = {"action": "delete_selected", "_selected_action": teammate.user.pk} if in_bulk else {}
    page = root.post(url, form) if in_bulk else root.get(url)
    assert counts(page) == {"Users": 1, "API keys in force": 1, "Memberships": 1}
    assert root.post(url, form | {"post": "yes"}).status_code == 302
    assert not User.objects.filter(username="teammate").exists()
    assert (len(creator.read("/api/sessions")["sessions"]), Comment.objects.count()) == (3, 1)
    assert teammate.get("/api/sessions").status_code == 401
