"""The admin's pages on a laptop, on a phone and in the dark."""

import pytest
from playwright.sync_api import expect

from tests.browser.watching import say, tool

pytestmark = pytest.mark.slow
SESSIONS = "/admin/sessions_app/session/"
TITLE = "Find out why the nightly billing export drops the last page of invoices"


def expect_whole(locator):
    locator.scroll_into_view_if_needed()
    expect(locator).to_be_in_viewport(ratio=0.99)


@pytest.fixture
def recorded(run):
    run.post(say(TITLE, "user"), {"type": "llmCall", "model": run.id}, tool("Bash"))
    return run


def test_a_laptop_shows_a_whole_title_and_every_column_and_filters_add_up(page, recorded):
    page.goto(f"{SESSIONS}?creator=admin")
    page.get_by_role("button", name="Filters").press("Enter")
    page.get_by_label("Model").select_option(recorded.id)
    expect(page.locator(".rr-chosen")).to_have_count(2)
    expect(page.locator(".data-row")).to_have_count(1)
    for cell in (page.get_by_text(TITLE), page.locator(".field-sharing")):
        expect(cell).to_be_in_viewport(ratio=0.99)


def test_a_dark_phone_shows_what_matters(open_page, recorded):
    page = open_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.goto(f"{SESSIONS}?model={recorded.id}")
    expect_whole(page.get_by_role("link", name="▶ Replay"))
    (order := page.get_by_role("link", name="Tokens")).click()
    expect(order).to_have_attribute("aria-current", "true")
    expect(page.locator("th.column-tokens")).to_contain_class("sorted")
    expect(page.locator(".rr-chosen")).to_have_count(1)
    for url, text in ((f"search/?model={recorded.id}", ".rr-hit .rr-clip"), (f"{recorded.id}/events/", "td.content")):
        page.goto(SESSIONS + url)
        expect_whole(title := page.locator(text).first)
        assert (title.inner_text(), title.bounding_box()["width"] > 300) == (TITLE, True)
    page.goto(f"{SESSIONS}search/")
    expect(page.get_by_label("From")).to_have_css("color-scheme", "dark")
    page.goto("/admin/sessions_app/auditentry/")
    assert page.locator("td.field-time").first.evaluate("cell => getComputedStyle(cell, ':before').content") == "none"


def test_a_new_key_outlasts_a_double_click_and_reloading_makes_no_other(page, run):
    page.goto("/admin/sessions_app/apikey/add/")
    page.fill("[name=name]", run.id)
    were_sent = page.get_by_role("button", name="Save").evaluate("""(button) => {
        const submits = [];
        addEventListener("submit", (event) => submits.push(event));
        button.click();
        button.click();
        return submits.map((event) => !event.defaultPrevented);
    }""")
    assert were_sent == [True, False]
    expect(page.get_by_text("Copy your key now")).to_be_visible()
    page.reload()
    expect(page.get_by_text("already made the key")).to_be_visible()
    expect(page.get_by_text(run.id)).to_have_count(1)
