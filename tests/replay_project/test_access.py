"""Every route, as each kind of person."""

import re
from datetime import timedelta

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from events_app.models import ModelPrice
from events_app.models.alerts import Alert, Delivery
from sessions_app import projects
from sessions_app.models import SCOPES, ApiKey, AuditEntry, Invitation, Membership, Project, Session
from sharing_app.models import ShareLink, SharingChange
from tests.people import chat, digest_of, png, tool
from tests.sessions_app.admin_pages import invite

TITLE = "Quarterly figures"
READING = [
    *("replay", "events/<int:seq>", "steps", "canvas", "export", "blobs/<slug:digest>"),
    *("messages", "findings", "model-calls", "summary", "player/overview", "comments"),
    *(f"player/{name}" for name in ("index", "pieces", "panel", "raw", "terminal", "find", "resume", "notes")),
]
QUERY = "at=1&row=1&q=figures"
SESSION = "api/session/<path:id>"
# Method and route: the scope that a key needs, and the answers to the creator and to a teammate.
OF_A_SESSION = {
    **{("GET", f"{SESSION}/{route}"): ("read", 200, 200) for route in READING},
    ("GET", SESSION): ("read", 200, 200),
    ("GET", f"{SESSION}/failures"): ("read", 200, 200),
    ("GET", f"{SESSION}/steps/<int:seq>"): ("read", 200, 200),
    ("PATCH", SESSION): ("write", 200, 200),
    ("DELETE", SESSION): ("write", 204, 403),
    ("POST", f"{SESSION}/blobs"): ("write", 201, 201),
    ("POST", f"{SESSION}/scrub"): ("write", 200, 403),
    ("POST", f"{SESSION}/comments"): ("write", 201, 201),
    ("GET", f"{SESSION}/scores"): ("read", 200, 200),
    ("POST", f"{SESSION}/scores"): ("write", 201, 201),
    ("DELETE", f"{SESSION}/comments/<int:number>"): ("write", 204, 403),
    ("GET", f"{SESSION}/share"): ("share", 200, 200),
    ("PUT", f"{SESSION}/share"): ("share", 200, 200),
    ("POST", f"{SESSION}/share/rotate"): ("share", 200, 200),
    ("GET", f"{SESSION}/links"): ("share", 200, 200),
    ("POST", f"{SESSION}/links"): ("share", 201, 201),
    ("PATCH", f"{SESSION}/links/<int:link>"): ("share", 200, 200),
    ("DELETE", f"{SESSION}/links/<int:link>"): ("share", 204, 204),
    ("POST", f"{SESSION}/links/<int:link>/rotate"): ("share", 200, 200),
}
OF_A_PROJECT = {
    ("POST", "api/events"): "write",
    ("POST", "api/import"): "write",
    ("POST", "api/sessions"): "write",
    ("GET", "api/sessions"): "read",
}
# All that a viewer may do besides reading.
VIEWER_MAY = {("POST", f"{SESSION}/comments")}
OF_OWNERS = {("GET", "api/audit"): "read", ("GET", "api/alerts"): "read"}
MEMBER_PAGES = ["session/<path:id>", "session/<path:id>/sharing", "session/<path:id>/comments/<int:seq>"]
MEMBER_PAGES += ["session/<path:id>/scores", "session/<path:id>/thumbs"]
# Tested as each kind of person beside what they do.
ELSEWHERE = ["api/search", "api/stats", "api/compare", "session/<path:id>/findings/<slug:kind>"]
ELSEWHERE += ["api/failures", "api/failures/<int:number>", "admin/failures/", "admin/failures/<int:number>/"]
ELSEWHERE += ["v1/traces", "v1/logs", "api/versions"]
ELSEWHERE += ["sso/start", "sso/callback", "sso/connect", "login-link"]
ELSEWHERE += ["api/alerts", *(f"api/alerts/<int:alert>{rest}" for rest in ("", "/test", "/deliveries"))]
BY_TOKEN = ["metrics", "invitation/<str:key>", "password-reset", "password-reset/<str:uidb64>/<str:token>"]
BY_LINK = ["share/<path:id>", *(f"api/share/<path:id>/{route}" for route in READING)]
OPEN = {
    "": "/",
    "favicon.ico": "/favicon.ico",
    "healthz": "/healthz",
    "readyz": "/readyz",
    "api/schema": "/api/schema",
    "^api/docs/?$": "/api/docs",
    "^explore/?$": "/explore",
}


@pytest.fixture
def values(creator):
    session = creator.record(chat(TITLE), tool("success"))
    ref = creator.upload(png(), "image/png")
    creator.record(tool("success", "b", "browser", screenshot=ref))
    link = creator.add_link()
    comment = creator.send("POST", "/api/session/run/comments", {"seq": 1, "text": "Look"}).json()
    return {
        "number": comment["id"],
        "id": session,
        "seq": 1,
        "digest": digest_of(ref),
        "link": link.settings["id"],
        **link.query,
    }


def url_of(route, values):
    return "/" + re.sub(r"<\w+:(\w+)>", lambda name: str(values[name[1]]), route) + f"?{QUERY}"


def call(person, method, route, values, key=None):
    body = {"text": "nothing", "seq": 1} if route.endswith(("scrub", "comments")) else None
    if route.endswith("scores"):
        body = {"name": "right", "value": True}
    if (method, route) in OF_A_PROJECT:
        body = {"sessionId": values["id"], "type": "chat", "title": "Other figures"}
    options = {"HTTP_AUTHORIZATION": f"Bearer {key}"} if key else {}
    return person.send(method, url_of(route, values), body, **options)


def by_key_and_login(person, method, route, values):
    with_login = person.browser.generic(method, url_of(route, values), '{"text": "nothing", "seq": 1}')
    return {call(person, method, route, values).status_code, with_login.status_code}


def routes_in(resolver):
    for pattern in resolver.url_patterns:
        if not isinstance(pattern, URLResolver):
            yield str(pattern.pattern), getattr(pattern.callback, "view_class", None)
        elif pattern.app_name != "admin":
            yield from routes_in(pattern)


def test_every_route_and_method_has_a_rule():
    for route, view in routes_in(get_resolver()):
        if route not in (*MEMBER_PAGES, *BY_LINK, *BY_TOKEN, *OPEN, *ELSEWHERE):
            methods = [name for name in ("GET", "POST", "PUT", "PATCH", "DELETE") if hasattr(view, name.lower())]
            assert methods, route
            assert {
                (method, route) for method in methods
            } <= OF_A_SESSION.keys() | OF_A_PROJECT.keys() | OF_OWNERS.keys()


@pytest.mark.parametrize(("method", "route"), OF_A_SESSION)
def test_a_session_route_answers_members_with_the_scope(
    method, route, values, creator, teammate, viewer, outsider, anonymous
):
    scope, for_creator, for_teammate = OF_A_SESSION[method, route]
    lacking = projects.create_key("lacking", creator.user, creator.project, set(SCOPES) - {scope})
    exact = projects.create_key("exact", creator.user, creator.project, [scope])
    User.objects.filter(pk=outsider.user.pk).update(is_superuser=True)

    assert call(anonymous, method, route, values).status_code == 401
    assert call(anonymous, method, route, values, values["key"]).status_code == 401
    assert call(outsider, method, route, values).json()["error"]["code"] == "not_found"
    assert f"`{scope}` scope" in call(creator, method, route, values, lacking).json()["error"]["message"]
    # Having recorded it gives a viewer nothing more.
    Session.objects.update(creator=viewer.user)
    for_viewer = for_creator if scope == "read" or (method, route) in VIEWER_MAY else 403
    assert by_key_and_login(viewer, method, route, values) == {for_viewer}
    if scope == "share":
        Project.objects.update(only_owners_share=True)
        assert by_key_and_login(teammate, method, route, values) == {403}
        Project.objects.update(only_owners_share=False)
    assert call(teammate, method, route, values).status_code == for_teammate
    Project.objects.update(only_owners_share=True)
    if method == "DELETE" and for_teammate == 204:
        values["link"] = creator.add_link().settings["id"]
    assert call(creator, method, route, values, exact).status_code == for_creator


@pytest.mark.parametrize(("method", "route"), OF_A_PROJECT)
def test_a_project_route_reaches_only_the_callers_project(
    method, route, values, creator, teammate, viewer, outsider, anonymous
):
    lacking = projects.create_key("lacking", creator.user, creator.project, set(SCOPES) - {OF_A_PROJECT[method, route]})
    assert call(anonymous, method, route, values).status_code == 401
    assert call(creator, method, route, values, lacking).status_code == 403
    assert by_key_and_login(viewer, method, route, values) == {200 if method == "GET" else 403}

    theirs = call(outsider, method, route, values)
    assert theirs.status_code in (200, 201)
    assert f'"id":"{values["id"]}"' not in theirs.text
    assert Session.objects.filter(pk=values["id"], title=TITLE, last_seq=3).exists()
    for member in (creator, teammate):
        assert f'"id":"{values["id"]}"' in call(member, method, route, values).text


@pytest.mark.parametrize("route", ["v1/traces", "v1/logs", "api/search", "api/stats", "api/compare"])
def test_a_viewer_reads_across_sessions_and_sends_no_telemetry(route, values, viewer):
    if route.startswith("v1"):
        assert by_key_and_login(viewer, "POST", route, values) == {403}
    else:
        assert viewer.get(f"/{route}?q=figures&a=run&b=run").status_code == 200


@pytest.mark.parametrize(("method", "route"), OF_OWNERS)
def test_an_owners_route_answers_no_other_role(method, route, values, creator, teammate, viewer, outsider, anonymous):
    lacking = projects.create_key("lacking", creator.user, creator.project, set(SCOPES) - {OF_OWNERS[method, route]})
    answers = [by_key_and_login(person, method, route, values) for person in (creator, teammate, viewer, anonymous)]
    assert answers == [{200}, {403}, {403}, {401}]
    assert call(creator, method, route, values, lacking).status_code == 403
    assert '"ours"' not in call(outsider, method, route, values).text


@pytest.mark.parametrize("route", [*MEMBER_PAGES, f"{SESSION}/replay"])
def test_a_login_opens_its_own_projects_pages(route, values, creator, teammate, viewer, outsider, anonymous):
    answers = [
        person.browser.get(url_of(route, values)).status_code for person in (creator, teammate, outsider, anonymous)
    ]
    assert answers == [200, 200, 404, 401 if route.startswith("api") else 302]
    assert viewer.browser.get(url_of(route, values)).status_code == (403 if route.endswith("sharing") else 200)


@pytest.mark.parametrize("route", BY_LINK)
def test_a_share_route_needs_the_key_or_a_members_preview(
    route, values, creator, teammate, viewer, outsider, anonymous
):
    url, members = url_of(route, values), (creator, teammate, viewer)
    for person in (*members, outsider, anonymous):
        answers = [person.browser.get(url + extra).status_code for extra in ("", "&key=wrong", f"&key={values['key']}")]
        assert answers == [404, 404, 200]
        assert person.browser.get(url + "&preview=main").status_code == (200 if person in members else 404)
        assert person.post(url + f"&key={values['key']}").status_code == 405


@pytest.mark.parametrize("url", OPEN.values())
def test_an_open_route_shows_no_private_session(url, values, anonymous):
    response = anonymous.get(url)
    assert response.status_code in (200, 302)
    assert TITLE not in response.text


def test_metrics_need_their_own_token_and_name_no_session(values, creator, anonymous, settings):
    assert anonymous.get("/metrics", HTTP_AUTHORIZATION="Bearer ").status_code == 404
    settings.RUNREEL_METRICS_TOKEN = "for-prometheus"
    assert [person.get("/metrics").status_code for person in (creator, creator.browser, anonymous)] == [401] * 3
    creator.events(values["id"])
    shown = anonymous.get("/metrics", HTTP_AUTHORIZATION="Bearer for-prometheus").text
    assert 'runreel_requests_total{route="api/events",status="200"}' in shown
    assert values["id"] not in shown


def test_admin_pages_show_only_ones_own_projects(values, creator, teammate, viewer, outsider, anonymous):
    session = f"/admin/sessions_app/session/{values['id']}"
    pages = {
        "/admin/sessions_app/session/": TITLE,
        f"{session}/change/": TITLE,
        f"{session}/events/": TITLE,
        f"{session}/scrub/": TITLE,
        f"{session}/delete/": TITLE,
        "/admin/sessions_app/project/": ">ours<",
        f"/admin/sessions_app/project/{creator.project.pk}/change/": "ours",
        "/admin/sessions_app/apikey/": creator.key[:11],
        "/admin/sharing_app/sharelink/": values["key"],
        "/admin/sharing_app/sharingchange/": TITLE,
        "/admin/sessions_app/auditentry/": TITLE,
        "/admin/sessions_app/invitation/": "guest@example.com",
        "/admin/sessions_app/invitation/add/": ">ours<",
        f"{session}/history/": TITLE,
        "/admin/sessions_app/session/upload/": ">ours<",
    }
    owners_only = {
        f"{session}/scrub/",
        f"{session}/delete/",
        "/admin/sessions_app/apikey/",
        "/admin/sessions_app/auditentry/",
    }
    owners_only |= {url for url in pages if "/invitation/" in url}
    invite(creator, email="guest@example.com")
    not_for_viewers = {*owners_only, "/admin/sharing_app/sharelink/", "/admin/sessions_app/session/upload/"}
    of_projects = {Session, type(creator.project), ApiKey, ShareLink, SharingChange, AuditEntry, Invitation}
    assert set(admin.site._registry) == {*of_projects, Alert, Delivery, User, ModelPrice}
    for url, shown in pages.items():
        responses = [person.browser.get(url) for person in (creator, teammate, viewer, outsider, anonymous)]
        sees = [
            response.status_code == 200 and bool(re.search(rf"(?<!\w){re.escape(shown)}", response.text))
            for response in responses
        ]
        assert sees == [True, url not in owners_only, url not in not_for_viewers, False, False], url
    assert creator.browser.get("/admin/auth/user/").status_code == 403


@pytest.mark.parametrize("action", ["make_public", "make_shared", "make_private", "pin", "delete_selected"])
def test_an_admin_action_passes_over_other_projects(action, values, viewer, outsider):
    # With a project of their own, they are offered every action.
    projects.join_or_create("own", viewer.user)
    form = {"action": action, "_selected_action": values["id"], "post": "yes"}
    for person in (viewer, outsider):
        person.browser.post("/admin/sessions_app/session/", form)
    assert ShareLink.objects.get(is_main=True).key == ""
    assert Session.objects.filter(pinned=False, links__is_main=True, links__mode="shared").count() == 1


@pytest.mark.parametrize(
    "end",
    [
        lambda: ApiKey.objects.update(revoked=True),
        lambda: ApiKey.objects.update(expiry_date=timezone.now() - timedelta(seconds=1)),
        lambda: User.objects.update(is_active=False),
        lambda: Membership.objects.all().delete(),
    ],
    ids=["revoked", "expired", "deactivated", "left"],
)
def test_a_key_stops_working(end, creator):
    creator.record(chat("hello"))
    end()
    assert creator.get("/api/session/run").status_code == 401
    assert creator.send("POST", "/api/events", {"sessionId": "run", "type": "chat"}).status_code == 401


def test_a_creator_and_a_project_owner_may_each_delete(creator, teammate):
    for remover in (teammate, creator):
        teammate.record(chat("hello"))
        assert remover.delete("/api/session/run").status_code == 204


def test_a_write_only_key_learns_only_ids(creator):
    creator.record(chat(TITLE))
    key = projects.create_key("agent", creator.user, creator.project, ["write"])
    assert creator.send("PATCH", "/api/session/run", HTTP_AUTHORIZATION=f"Bearer {key}").json().keys() == {
        "id",
        "externalId",
    }


@pytest.mark.parametrize(
    "content_type", ["application/json", "application/x-ndjson", "application/x-www-form-urlencoded"]
)
def test_a_login_writes_only_with_its_csrf_token(content_type, creator):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(creator.user)
    browser.cookies["runreel_csrf"] = token = "a" * 32
    body = '{"sessionId": "run", "type": "chat", "n": NaN}'
    assert browser.post("/api/events", body, content_type).status_code == 403
    assert browser.post("/api/events", body, content_type, headers={"X-CSRFToken": token}).json()["accepted"] == 1
