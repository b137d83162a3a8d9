"""The admin's edit and delete pages, with changes made behind their backs."""

import uuid

import pytest
from playwright.sync_api import expect

from tests.browser.watching import say, tool
from tests.events_app.alerts.receiver import Receiver
from tests.running import PASSWORD

pytestmark = pytest.mark.slow


def save(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()


def test_a_stale_session_page_undoes_nothing_and_shows_a_conflict(page, run):
    api = f"/api/session/{run.id}"
    run.post(say("Hello"), tool("Bash")).share(mode="public")
    page.goto(f"/admin/sessions_app/session/{run.id}/change/")
    run.share(mode="private", hideTerminal=True)
    run.api.patch(api, json={"pinned": True, "title": "Theirs"})
    page.get_by_label("Tags").fill("late")
    page.get_by_label("Title").fill("Mine")
    save(page)
    expect(page.get_by_text("this was changed to “Theirs”")).to_be_visible()
    expect(page.get_by_label("Private")).to_be_checked()
    save(page)
    now = run.api.get(api).json() | run.api.get(f"{api}/share").json()
    expected = {"title": "Mine", "tags": ["late"], "pinned": True, "mode": "private", "hideTerminal": True}
    assert {name: now[name] for name in expected} == expected


def test_a_session_shared_by_a_clip_says_so_and_stays_shut(page, run):
    run.post(tool("Bash")).api.post(f"/api/session/{run.id}/links", json={"firstStep": 1, "lastStep": 1})
    page.goto(f"/admin/sessions_app/session/{run.id}/change/")
    page.get_by_label("Hide terminal").check()
    save(page)
    expect(page.get_by_label("Shared (1 clip only)")).to_be_checked()
    expect(page.locator("#links")).to_contain_text("The main link is off.")

    run.share(expiresAt="2099-01-01T00:00:00Z")
    page.reload()
    expect(page.locator("#links")).to_contain_text("Expires at 2099-01-01 00:00 UTC")


def test_a_member_is_added_by_name_and_deleting_says_what_goes(page):
    name = f"team-{uuid.uuid4().hex[:8]}"
    page.goto("/admin/auth/user/add/")
    for field, value in {"username": name, "password1": PASSWORD, "password2": PASSWORD}.items():
        page.fill(f"[name={field}]", value)
    save(page)
    user_page = page.url

    page.goto("/admin/sessions_app/project/add/")
    assert name not in page.content()
    page.fill("[name=name]", name)
    page.get_by_text("Add another Member").click()
    page.fill("[name=memberships-0-user]", name)
    save(page)
    page.get_by_role("link", name=name).first.click()
    project_page = page.url
    page.select_option("[name=memberships-1-role]", "member")
    save(page)
    expect(page.get_by_text("last active owner")).to_be_visible()
    page.locator("#id_memberships-0-DELETE").press("Space")
    expect(page.locator("#id_memberships-0-DELETE")).to_be_checked()

    for url, count in ((project_page, "Members: 2"), (user_page, "Memberships: 0")):
        page.goto(url.replace("/change/", "/delete/"))
        expect(page.locator("#what-goes")).to_contain_text(count)
        page.get_by_role("button", name="Yes").click()
        expect(page.get_by_text("was deleted successfully")).to_be_visible()


def test_an_alerts_buttons_save_what_was_typed_first(page, server):
    with Receiver() as receiver:
        alert = server.api.post("/api/alerts", json={"on": "run_cost", "threshold": 1e6, "webhook": receiver.url})
        page.goto(f"/admin/events_app/alert/{alert.json()['id']}/change/")
        page.get_by_label("Goes to").fill("nowhere")
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("Give a whole URL")).to_be_visible()
        page.get_by_label("Goes to").fill(f"{receiver.url}/entered")
        page.get_by_label("Goes to").press("Enter")
        expect(page.get_by_text("The alert is saved.")).to_be_visible()
        page.get_by_label("Goes to").fill(f"{receiver.url}/typed")
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("Test message: The receiver accepted it.")).to_be_visible()
        assert [each.path for each in receiver.got] == ["/typed"]
        server.api.delete(f"/api/alerts/{alert.json()['id']}")
