import pytest
from playwright.sync_api import expect

from runreel.schema.timestamps import now_ms
from tests.browser.watching import at, say, tool
from tests.running import eventually

pytestmark = pytest.mark.slow


def test_from_a_live_failure_to_its_step_and_back_when_it_returns(page, run, server):
    def groups(**query):
        return server.api.get("/api/failures", params={"q": "ferry_desk", **query}).json()["groups"]

    run.time = now_ms() - 1000
    run.post(say("Book", "user"), tool("ferry_desk", "error", errorMsg="No berth 12"), say("Trying again"))
    eventually(groups)
    page.goto("/admin/")
    page.get_by_role("link", name="All failure groups").click()
    page.get_by_role("searchbox", name="Error or tool").fill("ferry_desk")
    page.keyboard.press("Enter")
    expect(page.locator("#groups .rr-error")).to_have_text(["No berth <n>"])
    page.wait_for_url("**/*q=ferry_desk*")
    page.get_by_role("link", name="No berth <n>").click()
    page.get_by_role("button", name="Resolve").click()
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()

    server.api.post("/api/events", json={"sessionId": run.id, **tool("ferry_desk", "error", errorMsg="No berth 7")})
    eventually(lambda: groups(state="returned"))
    page.reload()
    expect(page.locator("#group")).to_contain_text("Returned")
    page.get_by_role("link", name="No berth 12").click()
    at(page, 2)
