import re

import pytest
from playwright.sync_api import expect

from tests.browser.watching import SEQ, at, output, say, tool, tour


@pytest.fixture
def page(page):
    yield page
    page.problems[:] = [problem for problem in page.problems if "Failed to load resource" not in problem]


@pytest.mark.slow
def test_a_live_page_goes_on_without_the_terminal_until_it_loads(page, run):
    page.route("**/terminal.js*", lambda route: route.abort())
    page.goto(run.post(tool("Bash", "start", actionId="a"), output("compiling\n", "a")).url)
    expect(page.locator("#problem")).to_contain_text("The terminal could not be loaded")
    at(page, run.post(say("Still here")).last_seq)
    page.unroute_all()
    expect(page.locator(".xterm-rows")).to_contain_text("compiling")
    expect(page.locator("#problem")).to_be_hidden()


@pytest.mark.slow
@pytest.mark.parametrize("other_script", ["site.js", "player.js"])
def test_every_fetch_may_fail_once(page, run, other_script):
    failed = {"/static/dist/" + other_script}

    def fail_once(route):
        kind = re.sub(r"[?].*|^http://[^/]+", "", route.request.url)
        if kind in failed:
            return route.continue_()
        failed.add(kind)
        return route.abort() if other_script == "site.js" or "static" in kind else route.fulfill(status=502)

    page.route(re.compile(r"/static/dist/|/api/|/comments/"), fail_once)
    page.goto(f"{run.post(*tour().values()).url}?seq={SEQ['failure']}")
    expect(page.locator(".xterm-rows")).to_contain_text("compiling")
    expect(page.locator("#stage")).to_have_css("display", "grid")
    expect(page.locator("html")).to_have_attribute("data-scripted", "")
    expect(page.locator("#notes")).to_be_visible()
    for button, text in (("Raw JSON", "undefined symbol"), ("Comment", "Add comment")):
        page.locator("#panel").get_by_role("button", name=button).click()
        expect(page.locator("#dialog")).to_contain_text(text)
        page.keyboard.press("Escape")
    page.locator("#steps").get_by_text("gears").click()
    expect(page.locator("#panel img")).to_have_js_property("naturalWidth", 480)
    page.locator("#show-overview").click()
    expect(page.locator("#overview")).to_contain_text("build.py")
    expect(page.locator("#problem")).to_be_hidden()


@pytest.mark.slow
def test_the_findings_of_a_quiet_run_come_after_a_longer_outage(page, run):
    page.route("**/player/notes*", lambda route: route.fulfill(status=500), times=3)
    page.goto(run.post(tool("get", "error")).url)
    expect(page.locator("#notes")).to_be_visible()
