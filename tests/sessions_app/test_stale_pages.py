"""A page that was opened before a change never undoes it."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from sessions_app.login import OwnPasswordForm, SetPasswordForm
from sessions_app.models import Membership, Project
from sharing_app.models import ShareLink
from tests.people import chat, tool
from tests.sessions_app.admin_pages import SESSIONS, Tab, members_of, project_page, superuser, user_page

SHARE = "/api/session/run/share"


@pytest.fixture
def session_page(creator):
    session = creator.record(chat("hello"), tool("success"))
    return lambda: Tab(creator.browser, f"{SESSIONS}{session}/change/")


def test_a_tag_leaves_the_sharing_the_pin_and_the_title(creator, session_page):
    creator.share(mode="public")
    page = session_page()
    creator.share(mode="private", hideTerminal=True)
    creator.send("PATCH", "/api/session/run", {"pinned": True, "title": "Renamed"})
    with CaptureQueriesContext(connection) as queries:
        assert page.save(tags="new")
    [write] = [query["sql"] for query in queries if query["sql"].startswith("UPDATE")]
    assert "pinned" not in write
    now = creator.read("/api/session/run") | creator.read(SHARE)
    expected = {"tags": ["new"], "pinned": True, "title": "Renamed", "mode": "private", "hideTerminal": True}
    assert {name: now[name] for name in expected} == expected


def test_a_conflict_over_sharing_saves_nothing_until_it_is_overruled(creator, session_page):
    creator.share()
    page = session_page()
    creator.share(mode="private")
    assert not page.save(mode="public", tags="new")
    assert "changed to “Private”" in page.text
    assert (creator.read(SHARE)["mode"], creator.read("/api/session/run")["tags"]) == ("private", [])
    assert page.save()
    assert (creator.read(SHARE)["mode"], creator.read("/api/session/run")["tags"]) == ("public", ["new"])


@pytest.mark.parametrize("state", ["clip", "shared", "public"])
def test_a_save_opens_no_link_that_was_shut(creator, session_page, state):
    if state == "clip":
        creator.add_link(firstStep=1, lastStep=1)
    else:
        creator.share(mode=state)
        ShareLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    before = list(ShareLink.objects.order_by("pk").values("mode", "key", "expires_at"))
    assert session_page().save(tags="new", hide_terminal="on", hide_secrets=None)
    assert list(ShareLink.objects.order_by("pk").values("mode", "key", "expires_at")) == before


def test_a_projects_page_leaves_its_other_settings_and_members(creator, teammate, outsider):
    Project.objects.update(redaction_patterns="a\nb")
    Membership.objects.update(role="owner")
    page = project_page(creator)
    Project.objects.update(allow_sharing=False, retention_days=None, redaction_patterns="c")
    Membership.objects.filter(user=teammate.user).update(role="member")
    Membership.objects.create(project=creator.project, user=outsider.user)
    assert page.save(name="renamed")
    assert Project.objects.filter(name="renamed", allow_sharing=False, redaction_patterns="c").exists()
    assert members_of(creator.project) == {"creator": "owner", "teammate": "member", "outsider": "member"}


@pytest.mark.parametrize("edit", [{}, {"DELETE": "on"}])
def test_a_removed_member_does_not_come_back(creator, teammate, edit):
    page = project_page(creator)
    creator.project.members.remove(teammate.user)
    assert page.save(page.member("teammate", **edit), retention_days=9)
    assert members_of(creator.project) == {"creator": "owner"}


def test_promoting_a_removed_member_is_a_conflict(creator, teammate):
    page, other = project_page(creator), project_page(creator)
    User.objects.create_user("third")
    assert other.save(other.member("teammate", user="third"))
    assert not page.save(page.member("teammate", role="owner"))
    assert "teammate was removed" in page.text
    assert members_of(creator.project) == {"creator": "owner", "third": "member"}
    assert page.save()
    assert members_of(creator.project) == {"creator": "owner", "third": "member", "teammate": "owner"}


def test_a_users_page_gives_back_no_rights(teammate):
    root = superuser()
    User.objects.update(is_superuser=True)
    page = user_page(root, teammate.user)
    User.objects.filter(username="teammate").update(is_superuser=False, is_active=False, password="later")
    assert page.save(email="t@example.com")
    assert User.objects.filter(email="t@example.com", is_superuser=False, is_active=False, password="later").exists()


@pytest.mark.parametrize(("form", "field"), [(SetPasswordForm, "password"), (OwnPasswordForm, "new_password")])
def test_a_new_password_gives_back_no_rights(db, form, field):
    user = User.objects.create_superuser("root", password="old")
    filled = form(user, {"old_password": "old", f"{field}1": "correct-horse", f"{field}2": "correct-horse"})
    assert filled.is_valid()
    User.objects.update(is_superuser=False)
    filled.save()
    assert User.objects.get(is_superuser=False).check_password("correct-horse")
