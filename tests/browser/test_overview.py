import re

from playwright.sync_api import expect

from tests.browser.watching import at, say, tool


def test_the_overview_follows_a_run_and_leads_into_it(page, run):
    write = tool("Write", arguments={"file_path": "hi.py", "content": "greet()\n"})
    overview = page.locator("#overview")
    page.goto(run.post(say("Add a greeting", "user"), write, say("Added")).url)
    at(page, 3)
    expect(overview).to_be_hidden()

    page.keyboard.press("o")
    overview.get_by_text("hi.py").click()
    expect(overview.locator(".listing")).to_contain_text("greet()")
    write = tool("Write", arguments={"file_path": "hi.py", "content": "wave()\n"})
    page.route("**/player/overview*", lambda route: route.abort())
    run.post(say("Wave instead", "user"), write, {"type": "statusUpdate", "agentStatus": "stopped"})
    expect(page.locator("#problem")).to_contain_text("Trying again")
    page.unroute("**/player/overview*")
    expect(overview.locator(".listing")).to_contain_text("wave()")
    expect(page.locator("#problem")).to_be_hidden()
    page.problems[:] = [each for each in page.problems if "net::ERR_FAILED" not in each]

    page.goto(run.url)
    overview.get_by_text("Add a greeting").click()
    at(page, 1)
    expect(overview).to_be_hidden()
    page.locator(".fold-turn").first.click()
    expect(page.locator("#timeline")).not_to_contain_text("Added")
    expect(page.locator("#timeline")).to_contain_text("Wave instead")
    expect(page).to_have_url(re.compile(r"\?seq=1$"))
    page.go_back()
    expect(overview).to_be_visible()
