from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.watching import log_in, say, tour

pytestmark = pytest.mark.slow

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
TERMINAL = "Terminal commands and output"


def open_dialog(page, run):
    page.goto(run.url)
    page.get_by_role("button", name="Share").click()
    expect(page.locator("dialog .sharing")).to_be_visible()


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def main_link(run):
    return run.api.get(f"/api/session/{run.id}/share").json()


def further_links(run):
    return run.api.get(f"/api/session/{run.id}/links").json()["links"]


def add_clip(run, **settings):
    return run.api.post(f"/api/session/{run.id}/links", json={"firstStep": 1, "lastStep": 2, **settings}).json()


def test_a_stale_dialog_copies_the_present_address(page, run):
    run.post(say("Hello")).share()
    open_dialog(page, run)
    present = run.api.post(f"/api/session/{run.id}/share/rotate").json()["url"]
    press(page.locator("dialog"), "Copy link")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("#share-url").input_value() == present


def test_a_stale_dialog_says_that_the_link_has_ended(page, run):
    run.post(say("Hello")).share()
    open_dialog(page, run)
    run.share(mode="private")
    press(page.locator("dialog"), "Copy link")
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("Nothing was copied")


def test_a_stray_click_neither_closes_the_dialog_nor_loses_an_edit(page, run):
    page.goto(run.post(say("Hello")).url)
    press(page, "Share")
    dialog = page.get_by_role("dialog", name="Share this session")
    expect(dialog).to_be_visible()
    # The second click of a double click, which by now meets the backdrop.
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_label("Also hide these strings").first.fill("Falcon")
    page.mouse.click(5, 400)
    press(dialog, "Save")
    expect(page.locator(".outcome")).to_contain_text("Saved")
    assert main_link(run)["hiddenStrings"] == ["Falcon"]
    page.mouse.click(5, 400)
    expect(dialog).to_be_hidden()


def test_every_button_applies_the_form_and_enter_is_harmless(page, run):
    first = run.post(say("Hello")).share()
    open_dialog(page, run)
    page.locator("#share-url").press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == main_link(run)["url"] == first

    page.get_by_label(TERMINAL).first.check()
    press(page, "New key")
    expect(page.locator(".outcome")).to_contain_text("new address")
    assert main_link(run)["hideTerminal"] and main_link(run)["url"] != first

    page.get_by_label("The agent's thinking").first.check()
    press(page, "Copy link")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert main_link(run)["hideThinking"]

    second = main_link(run)["url"]
    page.get_by_label("Images and screenshots").first.focus()
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    expect(page.locator(".link-facts")).to_contain_text("Hides secrets, terminal, thinking and images.")
    expect(page.locator(".outcome")).to_be_focused()
    assert main_link(run)["url"] == second


def test_a_double_click_makes_one_link_and_other_edits_wait(page, run):
    open_dialog(page, run.post(*tour().values()))
    page.get_by_label(TERMINAL).first.check()
    page.get_by_text("Add a link or a clip").click()
    page.get_by_label("From step").fill("2")
    page.get_by_role("button", name="Add link").dblclick()
    expect(page.locator(".outcome")).to_contain_text("Added")
    assert (len(further_links(run)), main_link(run)["url"]) == (1, None)

    expect(page.get_by_text("Not saved").first).to_be_visible()
    press(page, "Save")
    expect(page.locator(".outcome")).to_contain_text("This link is off")
    assert (main_link(run)["hideTerminal"], main_link(run)["url"]) == (True, None)


def test_a_failed_save_says_so_and_keeps_what_was_typed(open_page, run):
    run.post(say("Hello"))
    page = open_page(signed_in=False)
    log_in(page)
    open_dialog(page, run)
    page.get_by_label("Shared").check()
    page.get_by_label("Also hide these strings").first.fill("Falcon")
    for answer, words in [
        (lambda route: route.abort(), "could not be reached"),
        (lambda route: route.fulfill(status=502, body="Bad gateway"), "The server failed"),
    ]:
        page.route("**/sharing", answer, times=1)
        press(page, "Save")
        expect(page.locator("dialog").get_by_role("alert")).to_contain_text(words)

    page.context.clear_cookies()
    press(page, "Save")
    with page.expect_popup() as login:
        page.get_by_role("link", name="Log in in a new tab").click()
    login.value.wait_for_load_state()
    log_in(login.value)
    press(page, "Save")
    expect(page.locator(".outcome")).to_contain_text("ready to copy")
    assert main_link(run)["hiddenStrings"] == ["Falcon"]
    page.problems[:] = [problem for problem in page.problems if "Failed to load resource" not in problem]


def test_the_preview_shows_what_is_not_saved_and_gives_no_address_of_its_own(page, run):
    link = run.post(*tour().values()).share()
    open_dialog(page, run)
    with page.expect_popup() as opened:
        press(page, "View as the recipient")
    press(opened.value, "Copy link")
    expect(opened.value.get_by_text("Copied")).to_be_visible()
    assert opened.value.evaluate("navigator.clipboard.readText()") == f"{link}&seq={run.last_seq}"

    page.get_by_label("Also hide these strings").first.fill("Falcon")
    with page.expect_popup() as opened:
        press(page, "View as the recipient")
    preview = opened.value
    expect(preview.locator("#timeline")).to_contain_text("It builds now")
    run.post(say("Falcon has landed"))
    expect(preview.locator("#timeline")).to_contain_text("has landed")
    assert "Falcon" not in preview.content() + preview.url
    press(preview, "Copy link")
    expect(preview.locator("#dialog")).to_contain_text("no link to copy yet")
    assert main_link(run)["hiddenStrings"] == []


def test_it_works_without_javascript(open_page, run):
    add_clip(run.post(*tour().values()), label="Forum")
    page = open_page(java_script_enabled=False)
    page.goto(f"{run.url}/sharing")
    card = page.locator(".share-link", has_text="Forum")
    card.get_by_text("Edit").click()
    card.get_by_label("To step").fill("3")
    with page.expect_popup() as preview:
        press(card, "View as the recipient")
    expect(preview.value.locator("#facts")).to_contain_text("3 steps")
    card.get_by_label("To step").press("Enter")
    expect(card).to_contain_text("Shows steps 1 to 3.")
    press(page, "Stop all sharing")
    expect(page.get_by_text("It is private")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 340)])
def test_it_fits_and_is_accessible(open_page, run, scheme, width):
    run.post(*tour().values()).share()
    add_clip(run, label="W" * 100)
    add_clip(run, expiresAt="2020-01-01T00:00:00Z")
    page = open_page(color_scheme=scheme, viewport={"width": width, "height": 740})
    page.goto(f"{run.url}/sharing")
    card = page.locator(".share-link").nth(1)
    card.get_by_text("Edit").click()
    card.get_by_label("To step").fill("99")
    press(card, "Save")
    expect(card.get_by_label("To step")).to_be_focused()
    expect(card.get_by_label("To step")).to_have_accessible_description("Choose steps from 1 to 10.")
    page.evaluate(AXE.read_text())
    assert [(v["id"], v["nodes"][0]["html"]) for v in page.evaluate("axe.run()")["violations"]] == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert "400" in page.problems.pop()
