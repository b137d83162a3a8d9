from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.watching import SEQ, at, say, terminal_lines, tool, tour

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
LAST = len(SEQ)


@pytest.fixture
def player(page, run):
    page.goto(run.post(*tour().values()).url)
    at(page, LAST)
    return page


def screen(page):
    """Everything on the stage, but for clocks that run."""
    lines = terminal_lines(page)
    parts = page.evaluate("""() => {
        const stage = document.querySelector("#stage").cloneNode(true);
        for (const part of stage.querySelectorAll("[data-since], .emulator")) part.remove();
        const parts = [...stage.querySelectorAll(".row, #panel, #live-status")];
        return parts.map(part => [part.ariaCurrent, part.innerHTML]);
    }""")
    return parts, lines


def seek(page, seq):
    """As a link to a step in a panel does."""
    page.evaluate(
        """seq => {
            const link = document.body.appendChild(document.createElement("i"));
            link.dataset.seek = seq;
            link.click();
            link.remove();
        }""",
        seq,
    )
    at(page, seq)


@pytest.mark.slow
def test_playing_seeking_and_watching_live_give_the_same_screen(open_page, run):
    live, other = open_page(), open_page()
    screens = {}
    for seq, event in enumerate(tour().values(), 1):
        run.post(event)
        if seq == 1:
            live.goto(run.url)
        at(live, seq)
        screens[seq] = screen(live)
    assert len({str(each) for each in screens.values()}) == LAST

    other.goto(run.url)
    at(other, LAST)
    for seq in [*range(LAST, 0, -3), *range(2, LAST, 3)]:
        seek(other, seq)
        assert screen(other) == screens[seq]
    seek(other, 1)
    for target in (SEQ["half"], SEQ["failure"], SEQ["child"], SEQ["second_delta"]):
        other.evaluate(
            """target => new Promise(done => {
                const watcher = new MutationObserver(() => {
                    if (document.querySelector("#stage").dataset.seq < target) return;
                    watcher.disconnect();
                    if (document.querySelector("#play.playing")) document.querySelector("#play").click();
                    done();
                });
                watcher.observe(document.querySelector("#stage"), {attributeFilter: ["data-seq"]});
                document.querySelector("#play").click();
            })""",
            target,
        )
        expect(other.locator("#stage[aria-busy=false]")).to_be_visible()
        assert screen(other) == screens[int(other.locator("#stage").get_attribute("data-seq"))]


def test_keys_move_the_playhead(player):
    presses = [
        ("Home", "prompt"),
        ("ArrowRight", "thinking"),
        ("j", "plan"),
        ("k", "thinking"),
        ("ArrowLeft", "prompt"),
        ("Shift+ArrowRight", "second_prompt"),
        ("Shift+ArrowLeft", "prompt"),
        ("e", "failure"),
        ("e", "unknown_tool"),
        ("Shift+E", "failure"),
        ("End", "reply"),
    ]
    for key, name in presses:
        player.keyboard.press(key)
        at(player, SEQ[name])


def test_keys_for_playing_speed_and_help(player):
    for key, speed in ((">", "2"), (">", "4"), ("<", "2"), ("<", "1"), ("<", "0.5"), ("<", "0.5")):
        player.keyboard.press(key)
        expect(player.locator("#speed")).to_have_value(speed)
    for label in ("Play", "Pause"):
        player.keyboard.press("Space")
        expect(player.locator("#play")).to_have_attribute("aria-label", label)
    player.keyboard.press("?")
    expect(player.locator("dialog")).to_contain_text("Keyboard shortcuts")


def test_keys_do_not_fire_while_typing_or_composing(player):
    player.evaluate(
        "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'k', isComposing: true, bubbles: true}))"
    )
    player.keyboard.press("/")
    player.keyboard.type("ke ")
    expect(player.locator("#find input")).to_have_value("ke ")
    at(player, LAST)


def test_find_and_scrolling_reach_rows_off_screen(page, run):
    run.post(
        say("查询北京天气", "user"),
        *(tool("step", arguments={"n": n}) for n in range(3000)),
        tool("weather", arguments='{"city": "\\u5317\\u4eac"}'),
    )
    page.goto(run.url)
    at(page, run.last_seq)
    first_shown = page.locator("#timeline .row").first.inner_text()
    page.locator("#timeline").hover()
    page.mouse.wheel(0, -5000)
    expect(page.locator("#timeline .row").first).not_to_have_text(first_shown, use_inner_text=True)
    page.keyboard.press("/")
    page.keyboard.type("北京")
    for seq, count in ((1, "1 / 2"), (run.last_seq, "2 / 2")):
        page.keyboard.press("Enter")
        at(page, seq)
        expect(page.locator("#find output")).to_have_text(count)
    assert page.locator("*").count() < 3000


def test_the_position_is_in_the_address_and_can_be_copied(player, run, server):
    player.locator("#timeline .step", has_text="build.py").click()
    at(player, SEQ["edit"])
    address = f"{server.url}{run.url}?seq={SEQ['edit']}"
    expect(player).to_have_url(address)
    expect(player.locator("#timeline .future").last).to_contain_text("It builds now.")
    player.get_by_text("Copy link").click()
    assert player.evaluate("navigator.clipboard.readText()") == address
    player.get_by_text("Raw JSON").click()
    expect(player.locator("dialog pre")).to_contain_text('"file_path": "build.py"')


def test_step_list_filters_and_jumps(player):
    player.get_by_label("Failed", exact=True).and_(player.locator("input")).check()
    expect(player.locator(".chip")).to_have_text(["1 Bash make all", '10 weather {"city": "Par'])
    player.get_by_label("Tool", exact=True).select_option("terminal")
    expect(player.locator(".chip")).to_have_count(1)
    player.locator(".chip").click()
    at(player, SEQ["failure"])


def test_the_slow_filter_goes_by_reported_durations(page, run):
    page.goto(run.post(*(tool(f"took_{ms}", durationMs=ms) for ms in (20, 4000, 900))).url)
    page.get_by_label("Slow", exact=True).check()
    expect(page.locator(".chip")).to_have_text(["2 took_4000"])


def test_a_tall_screen_is_filled_with_rows(open_page, run):
    page = open_page(viewport={"width": 1280, "height": 1600})
    page.goto(run.post(*(tool("lookup") for _ in range(200))).url)
    page.wait_for_function("() => timeline.scrollHeight > timeline.clientHeight + 100")
    expect(page.locator("#timeline .row[aria-current]")).to_be_in_viewport()


def test_scrubber_previews_and_seeks(player):
    slider = player.locator("#scrubber input")
    slider.hover(position={"x": 8, "y": 16})
    expect(player.locator(".hover-preview")).to_contain_text("Fix the build")
    slider.click(position={"x": 8, "y": 16})
    at(player, 1)


def test_leaving_live_and_returning(player, run):
    expect(player.locator("#live")).to_have_text("Live")
    player.locator("#timeline").hover()
    player.mouse.wheel(0, -300)
    expect(player.locator("#live")).to_have_text("Go live")
    run.post(tool("Bash", "start", arguments={"command": "sleep 100"}))
    expect(player.locator("#facts")).to_contain_text("11 steps")
    at(player, LAST)
    player.locator("#live").click()
    at(player, LAST + 1)
    timer = player.locator(".panel-head [data-since]")
    expect(timer).not_to_have_text(timer.inner_text())


def test_a_lost_connection_shows_and_resumes_from_its_cursor(page, run):
    sockets = []
    page.route_web_socket(
        "**/ws/**", lambda socket: sockets.append(socket) or (len(sockets) != 2 and socket.connect_to_server())
    )
    page.goto(run.post(say("before")).url)
    at(page, 1)
    while not sockets:
        page.wait_for_timeout(50)
    sockets[0].close()
    expect(page.locator("#live")).to_have_text("Reconnecting…")
    run.post(say("while away"))
    while len(sockets) < 2:
        page.wait_for_timeout(50)
    sockets[1].close()
    expect(page.locator("#timeline .prose")).to_have_text(["before", "while away"])
    expect(page.locator("#live")).to_have_text("Live")


def test_an_empty_session_says_so(page, run, server):
    server.api.post("/api/sessions", json={"sessionId": run.id})
    page.goto(run.url)
    expect(page.locator("#timeline-note")).to_contain_text("Nothing has been recorded yet")
    run.post(say("first"))
    expect(page.locator("#timeline")).to_contain_text("first")


def test_without_javascript_it_is_a_paged_transcript(open_page, run):
    page = open_page(java_script_enabled=False)
    page.goto(run.post(*tour().values(), *(say(f"extra {n}") for n in range(20))).url)
    expect(page.locator(".transcript .message.user").first).to_contain_text("Fix the build")
    page.locator(".step", has_text="build.py").click()
    page.locator(".step", has_text="build.py").click()
    expect(page.locator(".added")).to_be_visible()
    page.get_by_role("link", name="Next page").click()
    expect(page.locator(".transcript .row").last).to_contain_text("extra 19")


def test_it_speaks_chinese(open_page, run):
    page = open_page(locale="zh-CN")
    page.goto(run.post(*tour().values()).url)
    at(page, LAST)
    expect(page.locator("#next-failure")).to_have_text("下一个失败")
    expect(page.locator("#timeline")).to_contain_text("思考")
    page.locator("[popovertarget]:not([popovertargetaction])").click()
    page.get_by_text("English").click()
    expect(page.locator("#next-failure")).to_have_text("Next failure")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
@pytest.mark.slow
def test_it_fits_and_is_accessible(open_page, run, scheme, width):
    page = open_page(color_scheme=scheme, viewport={"width": width, "height": 740}, reduced_motion="reduce")
    page.goto(run.post(*tour().values()).url)
    at(page, LAST)
    page.evaluate(AXE.read_text())

    def check():
        found = page.evaluate("axe.run()")["violations"]
        assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == []
        assert page.evaluate("document.documentElement.scrollWidth") == width

    for name in ("plan", "failure", "search", "browser", "edit", "subagent", "unknown_tool", "loaded"):
        seek(page, SEQ[name])
        check()
    page.get_by_role("button", name="Share").click()
    expect(page.locator("dialog .sharing")).to_be_visible()
    check()
