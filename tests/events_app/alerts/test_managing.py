"""The API and the admin, as each kind of person."""

import json

import pytest
from django.contrib.auth.models import User

from events_app.alerts import outbox
from events_app.models.alerts import Alert, Delivery
from sessions_app import members, projects
from sessions_app.audit_words import Source
from tests.events_app.alerts.receiver import deliver, make_alert, status

ADMIN = "/admin/events_app/alert/"
RARER_WAYS = ("deactivated", "deleted", "demoted in bulk")


def test_an_alerts_life_in_the_api_and_the_audit_log(creator, receiver):
    made = make_alert(creator, "run_cost", threshold=5, webhook=f"{receiver.url}/token-1")
    route, secret = f"/api/alerts/{made['id']}", made.pop("secret")
    assert secret.startswith("whsec_")
    assert creator.read("/api/alerts")["alerts"] == [creator.read(route)] == [made]
    assert creator.send("PATCH", route, made).json() == made | {"secret": secret}
    changed = creator.send("PATCH", route, {"on": "failure_rate", "threshold": 0.2, "paused": True}).json()
    assert (changed["windowMinutes"], changed["minimum"], changed["pausedBecause"]) == (60, 5, "by_hand")
    assert creator.send("POST", f"{route}/test").json()["state"] == "delivered"
    assert receiver.got[0].json["type"] == "test"
    changed = creator.send("PATCH", route, {"slack": f"{receiver.url}/token-2", "paused": False}).json()
    assert (changed["webhook"], changed["threshold"], "secret" in changed) == (None, 0.2, False)
    assert creator.delete(route).status_code == 204
    assert creator.get(route).status_code == 404
    log = creator.get("/api/audit")
    actions = [entry["action"].removeprefix("alert.") for entry in log.json()["entries"] if "alert" in entry["action"]]
    assert actions[::-1] == ["made", "changed", "paused", "changed", "resumed", "deleted"]
    assert "token-" not in log.text and secret not in log.text
    assert "Alert resumed" in creator.browser.get("/admin/sessions_app/auditentry/").text


def test_bad_input_names_its_cause(creator):
    hook = {"on": "run_failed", "webhook": "https://hook.example/"}
    for cause, body in [
        ("`on`", {"webhook": hook["webhook"]}),
        ("is not a valid choice. Use one of: run_failed, run_stale", hook | {"on": "run_exploded"}),
        ("`webhook`", {"on": "run_failed"}),
        ("`webhook`: Give a whole URL", hook | {"webhook": "hook.example"}),
        ("only one", hook | {"slack": hook["webhook"]}),
        ("`treshold`", hook | {"treshold": 1}),
        ("`threshold`: This kind of alert has no use", hook | {"threshold": 1}),
        ("`threshold`: This kind of alert needs", hook | {"on": "run_cost"}),
        ("`threshold`", hook | {"on": "run_cost", "threshold": "NaN"}),
        ("`threshold`", hook | {"on": "day_cost", "threshold": -1}),
        ("`threshold`: Give a share", hook | {"on": "failure_rate", "threshold": 20}),
        ("`windowMinutes`", hook | {"on": "failure_rate", "threshold": 0.2, "windowMinutes": 0}),
        ("`score`", hook | {"on": "score_below", "threshold": 1}),
        ("RUNREEL_EMAIL_URL", {"on": "run_failed", "email": "a@example.com"}),
    ]:
        response = creator.send("POST", "/api/alerts", body)
        assert response.status_code == 400 and cause in response.json()["error"]["message"], (body, response.text)
    assert not Alert.objects.exists()


def test_only_owners_reach_alerts(creator, teammate, viewer, outsider, anonymous, receiver, settings):
    settings.EMAIL_HOST = "127.0.0.1"
    assert creator.send("POST", "/api/alerts", {"on": "run_failed", "email": "a@b.example\nBcc: c"}).status_code == 400
    body = {"on": "run_failed", "webhook": f"{receiver.url}/token-1", "project": "ours"}
    alert = make_alert(creator, **body)
    route, page = f"/api/alerts/{alert['id']}", f"{ADMIN}{alert['id']}"
    creator.send("POST", f"{route}/test")
    # Owning another project gives no more here.
    projects.join_or_create("own", teammate.user)
    others = (teammate, viewer, outsider, anonymous)
    routes = [("POST", "/api/alerts"), ("POST", f"{route}/test"), ("GET", f"{route}/deliveries")]
    for method, url in (*routes, *((method, route) for method in ("GET", "PATCH", "DELETE"))):
        assert [person.send(method, url, body).status_code for person in others] == [403, 403, 404, 401]
        by_login = teammate.browser.generic(method, url, json.dumps(body))
        assert by_login.status_code == (403 if url == "/api/alerts" else 404)
        for scope in {"read", "write"} - {"read" if method == "GET" else ""}:
            key = projects.create_key("narrow", creator.user, creator.project, [scope])
            assert creator.send(method, url, body, HTTP_AUTHORIZATION=f"Bearer {key}").status_code == 403
    reader = projects.create_key("reader", creator.user, creator.project, ["read"])
    assert creator.get(route, HTTP_AUTHORIZATION=f"Bearer {reader}").json()["webhook"] == "127.0.0.1"

    pages = {ADMIN: "127.0.0.1", f"{page}/change/": alert["secret"], f"{page}/delete/": "127.0.0.1"}
    pages |= dict.fromkeys([f"/admin/events_app/delivery/?alert={alert['id']}"], "HTTP 200")
    pages[Delivery.objects.get().get_absolute_url()] = "HTTP 200"
    for url, shown in pages.items():
        assert [shown in person.browser.get(url).text for person in (creator, *others)] == [True] + [False] * 4, url
    for person in others:
        person.browser.post(f"{page}/do/", {"button": "test"}), person.browser.post(f"{page}/delete/", {"post": "yes"})
        person.browser.post(
            f"{ADMIN}add/", {**body, "project": creator.project.pk, "channel": "slack", "target": "http://a"}
        )
    assert (Alert.objects.count(), len(receiver.got)) == (1, 1)


@pytest.mark.parametrize(
    "way", ["removed", "demoted", *(pytest.param(way, marks=pytest.mark.slow) for way in RARER_WAYS)]
)
def test_a_former_owners_alerts_are_paused(way, creator, teammate, alert_on, receiver, pass_time):
    teammate.user.memberships.update(role="owner")
    route, member = f"/api/alerts/{alert_on()['id']}", creator.user.memberships.get()
    receiver.statuses = [500]
    teammate.record(status("error"), session="being retried")
    deliver()
    creator.user.is_active = way != "deactivated"
    {
        "removed": lambda: members.remove(member, Source.COMMAND),
        "demoted": lambda: members.change_role(member, "member", Source.COMMAND),
        "deactivated": creator.user.save,
        "deleted": User.objects.filter(pk=creator.user.pk).delete,
        "demoted in bulk": lambda: creator.user.memberships.update(role="member"),
    }[way]()
    teammate.record(status("error"), session="while paused")
    pass_time(minutes=2)
    deliver()
    if way == "demoted in bulk":
        outbox.tidy()
    assert (len(receiver.got), teammate.read(route)["pausedBecause"]) == (1, "owner_left")
    assert teammate.send("PATCH", route, {"paused": False}).json()["owner"] == "teammate"
    teammate.record(status("error"), session="after")
    deliver()
    assert [item["externalId"] for item in receiver.items("/run_failed")] == ["being retried", "after"]


def test_the_admin_makes_tests_pauses_and_deletes_one(creator, receiver):
    fields = {"project": creator.project.pk, "on": "run_cost", "channel": "webhook", "target": receiver.url}
    assert "This kind of alert needs it." in creator.browser.post(f"{ADMIN}add/", fields).text
    # The window is left over from another choice, and hidden.
    page = creator.browser.post(f"{ADMIN}add/", fields | {"threshold": 2, "window_minutes": 5}).url
    alert = Alert.objects.get()
    receiver.statuses = [404]
    tested = creator.browser.post(f"{ADMIN}{alert.pk}/do/", {"button": "test"}, follow=True)
    assert "The receiver refused it. (HTTP 404)" in tested.text

    # A page that has gone stale undoes nothing.
    shown = {f"initial-{name}": value for name, value in (fields | {"threshold": 2}).items()}
    creator.send("PATCH", f"/api/alerts/{alert.pk}", {"slack": f"{receiver.url}/new"})
    creator.browser.post(f"{ADMIN}{alert.pk}/do/", {"button": "pause"})
    creator.browser.post(page, shown | fields | {"threshold": 3})
    assert Alert.objects.values_list("threshold", "channel", "paused").get() == (3, "slack", "by_hand")
    assert creator.browser.post(f"{ADMIN}{alert.pk}/delete/", {"post": "yes"}).url == ADMIN
    assert creator.read("/api/audit", action="alert.deleted")["entries"] and not Delivery.objects.exists()
