import pytest
from playwright.sync_api import expect

from tests.browser.watching import SEQ, at, tour


@pytest.fixture
def embed(open_page, run, tmp_path):
    """A page of another origin that frames a share link, with a box to paste into."""

    def embed(width, height):
        host = tmp_path / "host.html"
        link = f"{run.post(*tour().values()).share()}&seq={SEQ['failure']}"
        host.write_text(f'<iframe width={width} height={height} src="{link}"></iframe><input>')
        page = open_page(signed_in=False)
        page.goto(host.as_uri())
        at(page.frames[1], SEQ["failure"])
        return page, page.frames[1], link

    return embed


@pytest.mark.parametrize(("width", "height"), [(560, 315), (320, 240)])
def test_a_small_frame_is_mostly_the_run(embed, width, height):
    page, frame, _ = embed(width, height)
    assert frame.locator("#timeline").bounding_box()["height"] > height * 0.66
    for control in ("#play", "#scrubber", "[data-action=openInTab]", "[popovertarget]"):
        expect(frame.locator(control)).to_be_in_viewport(ratio=1)

    frame.locator("#timeline .step", has_text="make all").click()
    expect(frame.locator(".xterm-rows")).to_be_visible()
    if width < 480:
        frame.get_by_role("button", name="Timeline").click()
    expect(frame.locator("#timeline")).to_be_visible()

    frame.get_by_label("Next step").click()
    at(frame, SEQ["search"])
    with page.context.expect_page() as tab:
        frame.get_by_label("Open in a new tab").click()
    at(tab.value, SEQ["search"])
    expect(tab.value.get_by_label("Open in a new tab")).to_be_hidden()


def test_copy_link_works_in_a_frame_or_else_shows_the_link(embed):
    page, frame, link = embed(560, 315)
    frame.get_by_role("button", name="Copy link", exact=True).click()
    expect(frame.get_by_text("Copied")).to_be_visible()
    page.locator("input").press("ControlOrMeta+v")
    expect(page.locator("input")).to_have_value(link)

    frame.evaluate("document.execCommand = () => false")
    frame.locator("#panel [data-action=copyLink]").click()
    field = frame.get_by_role("textbox", name="Copy link")
    assert field.evaluate("field => field.value.slice(field.selectionStart, field.selectionEnd)") == link


def test_copy_link_works_without_the_clipboard_as_over_plain_http(page, run):
    link = run.post(*tour().values()).share()
    page.add_init_script("window.read = navigator.clipboard; delete Navigator.prototype.clipboard")
    page.goto(run.url)
    page.get_by_role("button", name="Share").click()
    page.locator("dialog").get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_focused()
    assert page.evaluate("read.readText()") == link
