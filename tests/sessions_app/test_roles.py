"""What a viewer, and a member who may not share, meet on pages. `test_access.py` has the routes."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from sessions_app import members, projects
from sessions_app.audit_words import Source
from sessions_app.models import Membership, Project, Session
from sharing_app.models import ShareLink
from tests.people import chat, tool
from tests.sessions_app.admin_pages import SESSIONS, Tab, project_page

LINKS = "/admin/sharing_app/sharelink/"


def test_a_key_follows_its_users_role(teammate):
    def record():
        return teammate.send("POST", "/api/events", {"sessionId": "run", **chat("hello")})

    member = teammate.user.memberships.get()
    assert record().status_code == 200
    members.change_role(member, "viewer", Source.COMMAND)
    assert "may only read and comment" in record().json()["error"]["message"]
    assert len(teammate.events()) == 1
    members.change_role(member, "member", Source.COMMAND)
    assert record().status_code == 200


def test_a_login_writes_to_the_one_project_that_it_can(viewer):
    projects.join_or_create("own", viewer.user)
    assert viewer.browser.post("/api/sessions", {}, "application/json").json()["project"] == "own"


@pytest.mark.slow
def test_who_may_not_share_is_shown_no_link_and_no_control(creator, teammate, viewer):
    session = creator.record(chat("hello"))
    key = creator.share().query["key"]
    assert project_page(creator).save(only_owners_share="on")
    player = f"/session/{session}"
    for url in (SESSIONS, f"{SESSIONS}{session}/change/", LINKS, f"/share/{session}?preview=main", player):
        pages = [person.browser.get(url).text for person in (creator, teammate, viewer)]
        shown = [key in page or f"{player}/sharing" in page or "make_public" in page for page in pages]
        assert shown == [True, False, False], url
    before = list(ShareLink.objects.values())
    for person in (teammate, viewer):
        for action in ("rotate", "revoke"):
            person.browser.post(LINKS, {"action": action, "_selected_action": before[0]["id"]})
        assert person.browser.post(f"{player}/sharing", {"stop": ""}).status_code == 403
    assert list(ShareLink.objects.values()) == before


@pytest.mark.slow
def test_a_member_who_may_not_share_still_edits_the_rest(creator, teammate):
    url = f"{SESSIONS}{creator.record(chat('hello'))}/change/"
    stale = Tab(teammate.browser, url)
    Project.objects.update(only_owners_share=True)
    assert Tab(teammate.browser, url).save(tags="new")
    stale.save(mode="public")
    assert "Only owners may share" in teammate.browser.get(url).text
    assert (Session.objects.get().tags, ShareLink.objects.count()) == (["new"], 0)


def test_an_export_brings_no_link_with_it(creator, teammate, outsider):
    outsider.record(chat("hello", mode="public", shareMode="public"))
    outsider.share(mode="public")
    export = b"".join(outsider.get("/api/session/run/export"))
    assert teammate.send("POST", "/api/import", export).json()["accepted"] == 1
    assert not ShareLink.objects.filter(session__project=creator.project).exists()


def test_a_viewer_changes_nothing_in_the_admin(creator, viewer):
    page = f"{SESSIONS}{creator.record(chat('hello'))}"
    Session.objects.update(creator=viewer.user)
    assert 'name="title"' not in viewer.browser.get(f"{page}/change/").text
    for name in ("change", "scrub", "delete"):
        form = {"title": "Mine", "mode": "public", "text": "hello", "post": "yes"}
        assert "Your role does not allow this" in viewer.browser.post(f"{page}/{name}/", form).text
    log = SimpleUploadedFile("run.jsonl", b'{"sessionId": "new", "type": "chat", "content": "x"}')
    assert "may only read" in viewer.browser.post(f"{SESSIONS}upload/", {"project": "ours", "logs": log}).text
    promotion = project_page(creator)
    promotion = promotion.values | promotion.member("viewer", role="owner")
    assert viewer.browser.post(project_page(viewer).url, promotion).status_code == 403
    assert Session.objects.get().title == "hello"
    assert Membership.objects.get(user=viewer.user).role == "viewer"


def test_a_viewer_is_offered_only_what_works_in_the_player(creator, viewer):
    session = creator.record(tool("success"))
    creator.send("POST", "/api/session/run/comments", {"seq": 1, "text": "Theirs"})
    dialog = f"/session/{session}/comments/1"
    assert viewer.browser.post(dialog, {"text": "Mine"}).text.count('name="delete"') == 1
    assert creator.browser.get(dialog).text.count('name="delete"') == 2
    mine = viewer.read("/api/session/run/comments")["comments"][1]["id"]
    assert viewer.delete(f"/api/session/run/comments/{mine}").status_code == 204
    Session.objects.update(scrub_lease=timezone.now())
    assert ["/scrub/" in it.browser.get(f"/session/{session}").text for it in (creator, viewer)] == [True, False]
