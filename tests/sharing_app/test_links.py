from datetime import timedelta

import pytest
from django.utils import timezone

from sharing_app import gallery
from sharing_app.models import ShareLink, SharingChange
from tests.people import Link, chat, data_uri, digest_of, png, tool

SHARE = "/api/session/run/share"


@pytest.fixture(autouse=True)
def session(creator):
    return creator.record(chat("Plan the launch"), tool("success", name="browser", screenshot=data_uri(png())))


def forbid_sharing(person):
    person.project.allow_sharing = False
    person.project.save()


ENDINGS = {
    "private": lambda person, link: person.share(mode="private"),
    "revoked": lambda person, link: person.delete(f"/api/session/run/links/{link.settings['id']}"),
    "rotated": lambda person, link: person.post(f"/api/session/run/links/{link.settings['id']}/rotate"),
    "expired": lambda person, link: ShareLink.objects.update(expires_at=timezone.now()),
    "deleted": lambda person, link: person.delete("/api/session/run"),
    "forbidden": lambda person, link: forbid_sharing(person),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_ended_link_never_works_again(creator, session, ending):
    image = f"blobs/{digest_of(creator.events()[1]['screenshot'])}"
    link = creator.add_link()

    def answers():
        return {response.status_code for response in (link.page(), link.get("replay"), link.get(image, small=1))}

    assert answers() == {200}
    ENDINGS[ending](creator, link)
    assert answers() == {404}

    creator.project.allow_sharing = True
    creator.project.save()
    creator.record(chat("again"), session=session)
    assert creator.share(session, expiresAt=None).page().status_code == 200
    creator.send("PATCH", f"/api/session/{session}/links/{link.settings['id']}", {"expiresAt": None})
    assert answers() == {404}


def test_an_omitted_setting_keeps_its_value_and_a_misspelt_one_is_refused(creator):
    assert [creator.read(SHARE)[name] for name in ("mode", "hideSecrets", "url")] == ["private", True, None]
    first = creator.share(hideFiles=True, expiresAt=(timezone.now() + timedelta(days=1)).isoformat())
    assert creator.share(hideImages=True).settings == first.settings | {"hideImages": True}
    assert "`hideFile`" in creator.send("PUT", SHARE, {"hideFile": True}).json()["error"]["message"]


def test_the_main_link_gets_a_new_key_when_rotated_or_shared_again(creator):
    first = creator.share()
    second = Link(creator.post(f"{SHARE}/rotate").json())
    creator.share(mode="private")
    assert [link.page().status_code for link in (first, second, creator.share())] == [404, 404, 200]


def test_a_new_key_does_not_turn_the_main_link_on(creator):
    creator.add_link(firstStep=1, lastStep=1)
    assert creator.post(f"{SHARE}/rotate").json()["url"] is None
    assert creator.share(hideFiles=True, mode="shared").page().status_code == 200


@pytest.mark.parametrize(("first", "second"), [("shared", "public"), ("public", "shared"), ("public", "public")])
def test_only_a_new_expiry_revives_the_main_link(creator, first, second):
    past = creator.share(mode=first, expiresAt="2020-01-01T00:00:00Z").settings["expiresAt"]
    link = creator.share(mode=second, hideFiles=True)
    assert (link.settings["expiresAt"], link.page().status_code) == (past, 404)
    assert creator.share(mode=second, expiresAt=None).page().status_code == 200


def test_changing_a_clips_settings_neither_cuts_it_again_nor_revives_it(creator):
    link = creator.add_link(firstStep=1, lastStep=1, expiresAt="2020-01-01T00:00:00Z")
    before = ShareLink.objects.values("clip", "key", "expires_at").get(is_main=False)
    creator.record(tool("success", "earlier", timestamp=1))
    for body in ({"label": "New", "hideFiles": True}, link.settings):
        assert creator.send("PATCH", f"/api/session/run/links/{link.settings['id']}", body).status_code == 200
        assert ShareLink.objects.values("clip", "key", "expires_at").get(is_main=False) == before


def test_views_are_counted_and_changes_are_logged_without_keys(creator, teammate):
    link = teammate.share(hiddenStrings=["Falcon"])
    link.page(), link.page(preview=""), link.get("replay")
    creator.browser.get(f"/share/{link.session}?preview=main")
    assert creator.read(SHARE)["views"] == 2
    assert list(SharingChange.objects.values_list("user", "description")) == [
        (teammate.user.pk, "Main link: hidden strings changed, shared")
    ]


def test_a_public_session_has_no_narrower_link(creator):
    link = creator.add_link()
    assert creator.send("PUT", SHARE, {"mode": "public"}).status_code == 409
    creator.delete(f"/api/session/run/links/{link.settings['id']}")
    assert creator.share(mode="public").query == {}
    assert creator.send("POST", "/api/session/run/links").status_code == 409


def test_a_project_can_forbid_sharing(creator):
    forbid_sharing(creator)
    assert creator.send("PUT", SHARE, {"mode": "shared"}).status_code == 403
    assert creator.send("POST", "/api/session/run/links").status_code == 403


def test_a_refused_clip_leaves_the_session_private(creator):
    assert creator.send("POST", "/api/session/run/links", {"firstStep": 2}).status_code == 400
    assert creator.read(SHARE)["mode"] == "private"


def test_only_a_share_page_can_be_framed(creator):
    page = creator.share().page()
    assert "frame-ancestors" not in page["Content-Security-Policy"]
    assert "X-Frame-Options" not in page
    assert (page["Referrer-Policy"], page["X-Robots-Tag"]) == ("no-referrer", "noindex, nofollow")
    assert "no-store" in page["Cache-Control"]
    for url in ("/session/run", "/session/run/sharing", "/explore", "/admin/login/", "/share/run?preview=main"):
        assert creator.browser.get(url)["X-Frame-Options"] == "DENY"
    assert creator.browser.get("/api/session/run")["Content-Security-Policy"].startswith("default-src 'none';")
    policy = creator.browser.get("/session/run")["Content-Security-Policy"]
    assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "script-src" not in policy


def test_the_dialog_and_the_admin_share_too(creator, session):
    creator.browser.post("/session/run/sharing", {"mode": "shared", "hide_terminal": "on", "lifetime": "1"})
    settings = creator.read(SHARE)
    assert (settings["mode"], settings["hideTerminal"], bool(settings["expiresAt"])) == ("shared", True, True)
    creator.browser.post("/admin/sessions_app/session/", {"action": "make_private", "_selected_action": session})
    assert creator.read(SHARE)["url"] is None


def test_the_gallery_follows_public_sessions_only(creator, anonymous, committed):
    def listed(query=""):
        gallery.catch_up()
        return anonymous.get("/explore", {"q": query}).text

    creator.share()
    assert "Plan the launch" not in listed()
    creator.share(mode="public")
    creator.record(chat("查询北京天气", "assistant"))
    assert "<mark>北京</mark>" in listed("北京")
    assert "Plan the launch" not in listed("absent")
    creator.send("PATCH", "/api/session/run", {"title": "Renamed"})
    assert "<h2>Renamed</h2>" in listed()
    ShareLink.objects.update(expires_at=timezone.now())
    assert "Renamed" not in listed()


def test_a_clip_of_a_private_session_opens_nothing_else(creator, anonymous, session):
    clip = creator.send("POST", "/api/session/run/links", {"firstStep": 1, "lastStep": 1}).json()
    assert anonymous.send("GET", clip["url"]).status_code == 200
    assert [creator.read("/api/session/run/share")[name] for name in ("mode", "url")] == ["shared", None]
    assert anonymous.send("GET", f"/share/{session}?key=").status_code == 404

    creator.delete(f"/api/session/run/links/{clip['id']}")
    assert creator.read("/api/session/run/share")["mode"] == "private"
    creator.send("POST", "/api/session/run/links", {})
    whole = creator.send("PUT", "/api/session/run/share", {"mode": "shared"}).json()["url"]
    assert anonymous.send("GET", whole).status_code == 200
