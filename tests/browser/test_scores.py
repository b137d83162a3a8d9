import pytest
from playwright.sync_api import expect

from tests.people import chat, tool

pytestmark = pytest.mark.slow


def test_thumbs_and_scores_in_the_player(page, run):
    run.post(chat("Go"), tool("success"), {"type": "statusUpdate", "agentStatus": "stopped"})
    address = f"/api/session/{run.id}/scores"
    other_tab = page.context.new_page()
    for tab in (other_tab, page):
        tab.goto(run.url)
    expect(page.locator(".scores")).to_be_hidden()
    run.api.post(address, json={"name": "fit", "value": 0.5, "comment": "<b>Half</b>", "seq": 2})
    expect(page.locator(".scores")).to_contain_text("fit: 0.5")
    for name, pressed, values in (("Good", "true", [True]), ("Bad", "true", [False]), ("Bad", "false", [])):
        button = page.get_by_role("button", name=f"{name} run")
        button.press("Enter")
        expect(button).to_have_attribute("aria-pressed", pressed)
        expect(button).to_be_focused()
        expect(other_tab.get_by_role("button", name=f"{name} run")).to_have_attribute("aria-pressed", pressed)
        assert [score["value"] for score in run.api.get(address).json()["scores"]] == [0.5, *values]
    page.locator(".scores button").click()
    expect(page.locator("dialog")).to_contain_text("<b>Half</b>")
    page.get_by_role("link", name="Open its step").click()
    expect(page.locator("#panel")).to_contain_text("Terminal")
