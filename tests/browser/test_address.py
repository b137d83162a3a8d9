"""The address is the screen."""

import re

from playwright.sync_api import expect

from tests.browser.watching import at, say, tool


def parallel(run):
    return run.post(
        say("Look into both", "user"),
        *(tool("Task", "start", actionId=name, arguments={"prompt": name}) for name in ("left", "right")),
        *(say(f"{name} {n}", parentActionId=name) for n in (1, 2) for name in ("left", "right")),
        {"type": "llmCall", "model": "gpt-4o", "parentActionId": "right"},
        *(tool("Task", actionId=name, result="Done") for name in ("left", "right")),
    )


def test_a_reload_and_back_keep_the_view(page, run):
    page.goto(parallel(run).url + "?seq=8")
    expect(page.locator("#panel")).to_contain_text("gpt-4o")
    page.locator("[popovertarget]:not([popovertargetaction])").click()
    page.locator("#show-folded").click()
    page.keyboard.press(">")
    expect(page).to_have_url(re.compile(r"\?seq=8&folded=0&speed=2$"))
    page.reload()
    at(page, 8)
    whole = [re.compile(text) for text in ("both", "left", "left 1", "left 2", "right", "right 1", "right 2")]
    expect(page.locator("#timeline .row")).to_have_text(whole)

    page.locator(".chip").last.click()
    page.get_by_role("button", name="Open its timeline").click()
    expect(page).to_have_url(re.compile("lane=3"))
    page.reload()
    expect(page.locator("#timeline .row")).to_have_text(whole[4:])
    expect(page.locator("#speed")).to_have_value("2")
    page.go_back()
    at(page, 10)
    expect(page.locator("#timeline .row")).to_have_text(whole)


def test_the_address_moves_while_playing_and_keys_work_after_a_click(page, run):
    run.post(say("One"), say("Two"), say("Much later", timestamp=run.time + 3_600_000))
    page.goto(f"{run.url}?seq=1&realtime=1")
    at(page, 1)
    page.get_by_label("Slow", exact=True).click()
    page.keyboard.press("Space")
    expect(page).to_have_url(re.compile(r"seq=2&realtime=1&slow=1$"))
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")
