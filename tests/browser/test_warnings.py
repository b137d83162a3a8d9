from playwright.sync_api import expect

from runreel.schema.warnings import warning
from tests.people import chat, tool


def test_warnings_come_and_go_while_a_run_is_watched(page, run):
    run.post(chat("Go"))
    page.goto(run.url)
    banner = page.locator("#warnings")
    run.post(cut := warning("cut", "Raise <b>the limit</b>.", run.time))
    banner.get_by_text("1 warning").click()
    run.post(tool("pondering"))
    expect(banner.get_by_role("listitem")).to_contain_text(["Raise <b>the limit</b>.", '"pondering" is unknown'])
    run.post({"type": "retraction", "ids": [cut["id"]]})
    expect(banner).not_to_contain_text("Raise")
