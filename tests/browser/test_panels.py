import json

import pytest
from playwright.sync_api import expect

from runreel.schema.tool_kinds import ToolKind
from tests.browser.watching import SEQ, at, data_uri, output, say, terminal_lines, tool, tour
from tests.running import CORPUS, needs_corpus


@pytest.fixture
def show(page, run):
    run.post(*tour().values())

    def show(name):
        page.goto(f"{run.url}?seq={SEQ[name]}")
        at(page, SEQ[name])
        return page.locator("#panel")

    return show


def test_terminal_redraws_progress_and_keeps_colour(page, show):
    show("half")
    assert terminal_lines(page)[:2] == ["compiling", "[#   ] 25%"]
    expect(page.locator("#live-status")).to_have_text("Building the project")
    panel = show("failure")
    assert terminal_lines(page)[:2] == ["compiling", "[####] 100%"]
    expect(panel.locator(".xterm-fg-2")).to_have_text("compiling")
    for text in ("make all", "exit 2", "undefined symbol"):
        expect(panel).to_contain_text(text)


def test_browser_has_address_console_zoom_and_film_strip(page, show):
    panel = show("browser")
    expect(panel.locator(".address")).to_have_text("https://docs.example/ld")
    expect(panel.locator(".console-lines")).to_contain_text("404 favicon")
    panel.locator(".picture").click()
    expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 900)
    page.keyboard.press("Escape")
    expect(panel.locator(".film img").first).to_have_js_property("naturalWidth", 480)
    panel.locator(".film button").first.click()
    at(page, SEQ["first_page"])


def test_editor_has_diff_before_and_after(show):
    panel = show("edit")
    expect(panel.locator(".removed")).to_have_text("link('-lm main.o')")
    expect(panel.locator(".added")).to_have_text("link('main.o -lm')")
    panel.get_by_label("Before").check()
    expect(panel.locator(".listing:visible")).to_have_text("link('-lm main.o')")
    expect(panel.locator(".touched")).to_contain_text("build.py")


@pytest.mark.parametrize(
    ("name", "selector", "text"),
    [
        ("search", ".hits a[href='https://docs.example/ld']", "Link order"),
        ("images", ".hits.grid li:has(img)", "Gear"),
        ("plan", ".plan .doing", "Mend"),
        ("approval", ".answer", "Yes, go"),
        ("unknown_tool", ".failure", '{"city": "Par'),
        ("file", ".listing", "# Notes"),
        ("model", ".figures", "1.2k"),
        ("unknown_type", ".data", "9007199254740993"),
        ("pending", ".shape.pending", "cover.png"),
        ("generating", ".shape.generating", "Generating"),
    ],
)
def test_panel_shows(show, name, selector, text):
    expect(show(name).locator(selector)).to_contain_text(text)


def test_audio_seeks(show):
    audio = show("speech").locator("audio")
    expect(audio).to_have_js_property("duration", 20)
    assert (
        audio.evaluate(
            "audio => new Promise(done => { audio.onseeked = () => done(audio.currentTime); audio.currentTime = 15 })"
        )
        == 15
    )


def test_canvas_pans_and_zooms(page, show):
    image = show("loaded").locator(".shape.loaded img")
    expect(image).to_have_js_property("naturalWidth", 900)
    before = image.bounding_box()
    page.mouse.move(800, 400)
    page.mouse.down()
    page.mouse.move(850, 400)
    page.mouse.up()
    assert image.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=1)
    page.get_by_label("Zoom in").click()
    assert image.bounding_box()["width"] == pytest.approx(before["width"] * 1.25, abs=1)


def test_subagent_opens_into_its_own_timeline(page, show):
    panel = show("subagent")
    expect(panel).to_contain_text("The other targets are fine")
    panel.get_by_text("Open its timeline").click()
    expect(page.locator("#timeline .what b")).to_have_text(["Task", "Grep"])
    page.get_by_text("Back to the whole run").click()
    expect(page.locator("#timeline")).to_contain_text("Fix the build")


def test_streamed_text_grows_in_one_row(page, show):
    for name, text in (("first_delta", "It bui"), ("second_delta", "It builds n"), ("reply", "It builds now.")):
        show(name)
        expect(page.locator("#timeline .prose", has_text="It bui")).to_have_text([text])


def test_large_output_is_cut_with_the_rest_a_click_away(page, run):
    page.goto(run.post(tool("dump", result="line\n" * 15_000 + "the very end")).url)
    expect(page.locator(".cut")).to_be_visible()
    expect(page.locator("#panel")).not_to_contain_text("the very end")
    page.get_by_text("Show all").click()
    expect(page.locator("#panel")).to_contain_text("the very end")


def test_every_tool_kind_and_status_has_a_face(page, run):
    statuses = ["start", "argumentsFinished", "streaming", "success", "error", "fallback"]
    calls = [tool(kind, statuses[n % 6], actionId=kind, description=f"about {kind}") for n, kind in enumerate(ToolKind)]
    others = ["queueStatusChange", "deploy", "sandbox", "sandboxUpdate", "space", "collaborationStatusUpdate"]
    others += ["resourceAccessed", "newPlanStep", "attachment", "videoGenerationUpdate"]
    page.goto(run.post(*calls, *({"type": name, "title": f"about {name}"} for name in others)).url + "?seq=1")
    for seq, name in enumerate([*ToolKind, *others], 1):
        at(page, seq)
        expect(page.locator("#timeline [aria-current]")).to_contain_text(f"about {name}")
        expect(page.locator(".panel-head")).to_contain_text(f"about {name}")
        page.keyboard.press("j")


def test_markup_stays_inert_everywhere(open_page, page, run, server):
    bad = "\"'></script></pre><img src=x onerror=alert(1)><script>alert(1)</script>[x](javascript:alert(1))![](https://far.example/p.png)"
    kept = (
        "type",
        "tool",
        "status",
        "sender",
        "actionId",
        "parentActionId",
        "targetEventId",
        "id",
        "uid",
        "artifactId",
    )

    def poisoned(value):
        if isinstance(value, dict):
            return {name: member if name in kept else poisoned(member) for name, member in value.items()}
        return [poisoned(member) for member in value] if isinstance(value, list) else bad

    svg = data_uri("image/svg+xml", b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>')
    files = [
        {"fileName": bad, "url": url}
        for url in (svg, data_uri("text/html", b"<script>alert(1)</script>"), "javascript:alert(1)")
    ]
    run.post(
        *map(poisoned, tour().values()),
        tool(bad, url="javascript:alert(1)"),
        {"type": bad[:60]},
        say(bad, attachments=files),
    )
    server.api.patch(f"/api/session/{run.id}", json={"title": bad, "tags": [bad[:60]], "metadata": {bad: bad}})
    page.goto(run.url + "?seq=1")
    at(page, 1)
    while (seq := page.locator("#stage").get_attribute("data-seq")) != str(run.last_seq):
        page.keyboard.press("j")
        expect(page.locator(f'#stage[aria-busy=false]:not([data-seq="{seq}"])')).to_be_visible()
        assert page.locator("[onerror], [href^=javascript], #stage script:not([type]), .unreadable").count() == 0
    expect(page.locator("#title")).to_contain_text("<script>alert(1)</script>")
    with page.expect_download():
        page.locator("#timeline figcaption a").nth(1).click()
    run.share(mode="public")
    admin = "/admin/sessions_app/session/"
    for url in (
        f"{run.url}?transcript",
        "/explore?q=alert",
        admin,
        f"{admin}{run.id}/change/",
        f"{admin}{run.id}/events/",
    ):
        page.goto(url)
        assert page.locator("[onerror]").count() == 0


def test_a_remote_image_loads_only_on_a_click(page, run):
    page.goto(run.post(say("![chart](https://far.example/chart.png)")).url)
    page.route("https://far.example/*", lambda route: route.fulfill(status=200, content_type="image/png", body=b""))
    with page.expect_request("https://far.example/chart.png") as asked:
        page.get_by_text("Load image").click()
    assert not asked.value.headers.get("referer")


def cast_events(name):
    header, *lines = map(json.loads, (CORPUS / "asciicast" / name).read_text().splitlines())
    size = header.get("term") or {"cols": header["width"], "rows": header["height"]}
    chunks = [output(data, "cast") for _, code, data in lines if code == "o"]
    chunks[0].update(cols=size["cols"], rows=size["rows"])
    return chunks


@needs_corpus
@pytest.mark.parametrize("name", ["v2-htop.cast", "v2-progress-bars.cast", "v3-tui.cast"])
@pytest.mark.slow
def test_a_recorded_terminal_is_the_same_after_a_seek_as_live(open_page, run, name):
    chunks = cast_events(name)
    middle = len(chunks) // 2
    live, seeker = open_page(), open_page()
    live.goto(run.post(chunks[0]).url)
    for start in range(1, middle, middle // 5):
        at(live, run.post(*chunks[start : min(middle, start + middle // 5)]).last_seq)
    expected = terminal_lines(live)
    assert sum(map(bool, expected)) > 3
    run.post(*chunks[middle:])
    seeker.goto(f"{run.url}?seq={middle}")
    at(seeker, middle)
    assert terminal_lines(seeker) == expected
