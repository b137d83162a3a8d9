import pytest
from playwright.sync_api import expect

from tests.browser.watching import at, tool


def open_comments(page):
    page.locator("#panel").get_by_role("button", name="Comment").click()
    return page.get_by_role("textbox", name="Comment")


def saved(run):
    return [comment["text"] for comment in run.api.get(f"/api/session/{run.id}/comments").json()["comments"]]


def comment_on(run, text, seq=1):
    return run.api.post(f"/api/session/{run.id}/comments", json={"seq": seq, "text": text}).json()["id"]


def lose_reply(route):
    route.fetch()
    route.abort()


@pytest.mark.slow
def test_a_draft_outlasts_everything_until_it_is_saved_once(page, run):
    comment_on(run.post(tool("first"), tool("second")), "Earlier")
    page.goto(f"{run.url}?seq=1")
    field = open_comments(page)
    field.fill("Half a thought")
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#dialog")).not_to_contain_text("Earlier")
    expect(field).to_have_value("Half a thought")

    page.goto(f"{run.url}?seq=2")
    expect(open_comments(page)).to_have_value("")
    page.keyboard.press("Escape")
    page.locator("#steps button").first.click()
    at(page, 1)
    expect(open_comments(page)).to_have_value("Half a thought")

    page.route("**/comments/*", lambda route: lose_reply(route) if route.request.post_data else route.continue_())
    page.get_by_role("button", name="Add comment").click()
    expect(page.locator("#dialog [role=alert]")).to_contain_text("could not be reached")
    expect(page.locator("#dialog [data-comments]")).to_contain_text("Half a thought")
    page.unroute_all(behavior="wait")
    page.get_by_role("button", name="Add comment").dblclick()
    expect(field).to_have_value("")
    assert saved(run) == ["Half a thought"]
    assert page.evaluate("sessionStorage.length") == 0
    assert "Failed to load resource" in page.problems.pop()


def test_open_pages_follow_the_comments(page, open_page, run):
    run.post(tool("first"), {"type": "statusUpdate", "agentStatus": "stopped"})
    guest = open_page(signed_in=False)
    guest.goto(f"{run.share(includeComments=True)}&seq=1")
    at(guest, 1)
    page.goto(f"{run.url}?seq=1")
    open_comments(page).fill("Typing")

    number = comment_on(run, "From elsewhere")
    expect(page.locator("#dialog")).to_contain_text("From elsewhere")
    expect(guest.locator("#panel")).to_contain_text("From elsewhere")
    page.keyboard.type(" on")
    expect(page.get_by_role("textbox", name="Comment")).to_have_value("Typing on")

    guest.locator("#notes").click()
    expect(guest.locator("#dialog")).to_contain_text("From elsewhere")
    run.api.delete(f"/api/session/{run.id}/comments/{number}")
    expect(guest.locator("body")).not_to_contain_text("From elsewhere")
    expect(guest.locator("#notes")).to_be_hidden()
