import pytest
from playwright.sync_api import expect

from tests.browser.watching import PHONE, at, output, say, terminal_lines, tool
from tests.running import eventually

UPRIGHT, ON_ITS_SIDE = {"width": 320, "height": 568}, {"width": 667, "height": 320}


def drag(page, selector, pixels):
    """With a finger, downwards from the middle."""
    box, touch = page.locator(selector).bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for step in range(5):
        points = [{"x": x, "y": y + pixels * step / 4}]
        touch.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize("size", [UPRIGHT, pytest.param(ON_ITS_SIDE, marks=pytest.mark.slow)])
def test_the_header_fits_and_the_terminal_scrolls_by_touch(open_page, run, size):
    lines = "\n".join(f"line {number}" for number in range(300))
    command = tool("Bash", "error", arguments={"command": "make all; " * 20}, result=lines)
    run.post(say("Fix the failing build", "user"), command)
    page = open_page(**PHONE | {"viewport": size, "locale": "zh-CN"})
    page.goto(run.url)
    at(page, 2)
    expect(page.locator("#notes")).to_be_visible()
    for part in page.locator("#title, #facts li:visible, .actions > button, .controls > :visible, .screen").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    assert page.locator("#title").evaluate("title => title.scrollWidth <= title.clientWidth")

    page.locator("#panel").get_by_role("button", name="评论").tap()
    expect(page.locator("#dialog .primary")).to_be_visible()
    assert page.locator("#dialog").evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
    page.keyboard.press("Escape")

    eventually(lambda: "line 299" in terminal_lines(page))
    assert len(terminal_lines(page)) >= 3
    drag(page, ".emulator", 80)
    eventually(lambda: "line 299" not in terminal_lines(page))
    eventually(lambda: drag(page, ".emulator", -80) or "line 299" in terminal_lines(page))


@pytest.mark.slow
def test_a_recording_taller_than_the_panel_shows_its_latest_line(open_page, run):
    page = open_page(**PHONE)
    page.goto(run.post(tool("Bash", "start", actionId="a"), output("first", "a", cols=80, rows=50)).url)
    expect(page.locator(".xterm-rows").get_by_text("first")).to_be_in_viewport()
    run.post(output("\r\n" * 60 + "latest", "a"))
    expect(page.locator(".xterm-rows").get_by_text("latest")).to_be_in_viewport()


@pytest.mark.slow
def test_a_streamed_step_has_room_for_its_output_and_its_result(open_page, run):
    began = tool("Bash", "start", actionId="a", arguments={"command": "make all; " * 20})
    run.post(say("Build it", "user"), began, output("compiling", "a"), tool("Bash", actionId="a", result="12 targets"))
    page = open_page(**PHONE)
    page.goto(f"{run.url}?seq=4")
    expect(page.locator(".xterm-rows").get_by_text("compiling")).to_be_in_viewport()
    expect(page.locator("#panel .data").get_by_text("12 targets")).to_be_in_viewport(ratio=0.4)
