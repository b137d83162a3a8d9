import asyncio
import base64
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from playwright.async_api import async_playwright
from playwright.sync_api import Error, Page, expect

from runreel import EventRecorder
from runreel.analysis.browser_actions import action_in
from runreel.recording.browser import actions, looking
from tests.browser.shop import ADDRESS, serve, steps_of

WORD = 'Zq8 &wé"r+Xk'
SMALL = {"width": 800, "height": 600}


@pytest.fixture
def recorder(tmp_path, caplog, monkeypatch):
    for name in ("RUNREEL_URL", "RUNREEL_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    # On a busy machine, a look that is given up would leave a step without its target.
    for name in ("_GLANCE_MS", "_LOOK_MS", "_SCREENSHOT_MS"):
        monkeypatch.setattr(looking, name, 30_000)
    monkeypatch.setattr(actions, "_PATIENT_MS", 60_000)
    yield EventRecorder(folder=tmp_path)
    assert [record.message for record in caplog.get_records("call") if record.name == "runreel"] == []


@pytest.fixture
def tab(chromium):
    context = chromium.new_context(base_url=ADDRESS, viewport=SMALL)
    context.route("**/*", serve)
    yield context.new_page()
    context.close()


def said(recorder):
    return [action_in(step["args"]) for step in steps_of(recorder)]


def assert_no_password(recorder):
    recorder.flush()
    words = [line.split("base64,")[0] + line.split("base64,")[-1].partition('"')[2] for line in recorder.path.open()]
    assert [line for line in words if "Zq8" in line or "Xk" in line] == []


def picture_of(step):
    return Image.open(io.BytesIO(base64.b64decode(step["screenshot"].partition(",")[2])))


def test_a_click_is_a_step_with_its_target_its_mark_and_what_went_wrong(recorder, tab, page, server):
    assert recorder.watch(tab) is tab and type(tab) is Page
    assert tab.goto("/lamps").status == 200
    with tab.expect_response("**/gone"):
        tab.locator("b").locator("..").click()
    assert tab.evaluate("clicks") == 1
    opened, clicked = steps_of(recorder)
    assert (opened["url"], picture_of(opened).size) == (f"{ADDRESS}/lamps", (800, 600))
    assert clicked["pointer"] == {"x": 0.25, "y": 0.25}

    assert EventRecorder(recorder.session_id, server.url, server.key, folder=recorder.path.parent).flush()
    session = server.api.get(f"/api/session/{recorder.session_id}").json()
    assert (session["stats"]["toolCalls"], session["missingEvents"]) == (2, 0)
    page.goto(f"/session/{recorder.session_id}?seq={clicked['seq']}")
    expect(page.locator(".step .what")).to_have_text(["go to /lamps", 'click button "Add to cart"'])
    for text in ("No stock", "Uncaught ReferenceError: oops is not defined", f"404 GET {ADDRESS}/gone"):
        expect(page.locator("#panel")).to_contain_text(text)
    expect(page.locator(".browser img")).to_have_js_property("naturalWidth", 800)
    image, mark = (page.locator(f".browser {name}").bounding_box() for name in ("img", ".pointer"))
    assert mark["x"] + mark["width"] / 2 == pytest.approx(image["x"] + image["width"] / 4, abs=1)
    page.locator(".browser .picture").click()
    expect(page.locator("dialog .pointer")).to_be_visible()


def test_a_password_is_in_no_url_message_or_error(recorder, tab):
    recorder.watch(tab, screenshots=False).goto("/")
    tab.get_by_label("Name").fill("ada")
    tab.fill("#w", WORD)
    with tab.expect_response("**/gone*"):
        tab.keyboard.press("Enter")
    tab.wait_for_load_state()
    with pytest.raises(Error, match="Zq8"), recorder.tool("retry", {"with": WORD}):
        tab.fill("h1", WORD, timeout=30_000)
    recorder.message(f"Sent {base64.b64encode(f'ada:{WORD}'.encode()).decode()}")
    assert_no_password(recorder)
    assert "WnE4" not in recorder.path.read_text() and "OlpxOC" not in recorder.path.read_text()
    assert said(recorder)[1:3] == ['fill textbox "Name" ← "ada"', 'fill textbox "Secret word" ← [REDACTED:password]']
    *_, sent, outer, failed = steps_of(recorder)
    assert sent["failedRequests"][0]["url"] == f"{ADDRESS}/gone?n=ada&w=[REDACTED:password]"
    assert (outer["ok"], failed["ok"], failed["unseen"]) == (False, False, True)


def key_by_key(tab):
    tab.focus("#w")
    for key in ("Z", "q", "Digit8", "Shift+X", "k"):
        tab.keyboard.press(key)


def in_a_frame(tab):
    tab.goto("/framed")
    tab.frame_locator("iframe").locator("#w").click()
    tab.keyboard.type(WORD)


def appearing_late(tab):
    tab.evaluate(
        "setTimeout(() => document.forms[0].insertAdjacentHTML('afterbegin', '<input id=l name=l type=password>'), 300)"
    )
    tab.fill("#l", WORD, timeout=30_000)


WAYS = {
    "press_sequentially": lambda tab: tab.locator("#w").press_sequentially(WORD),
    "insert_text": lambda tab: (tab.click("#w"), tab.keyboard.insert_text(WORD)),
    "handle": lambda tab: tab.query_selector("#w").fill(WORD),
    "around the focus": lambda tab: (tab.focus("#w"), tab.locator("form").press_sequentially(WORD)),
    "shown first": lambda tab: (tab.click("#show"), tab.fill("#w", WORD)),
    "script": lambda tab: tab.evaluate("word => { w.value = word; w.focus() }", WORD),
    "closed shadow root": lambda tab: (tab.goto("/shadow"), tab.keyboard.type(WORD)),
    "keys": key_by_key,
    "frame": in_a_frame,
    "late": appearing_late,
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_a_password_is_not_stored_however_it_is_typed(recorder, tab, way):
    recorder.watch(tab, screenshots=False).goto("/tells")
    WAYS[way](tab)
    with tab.expect_console_message(lambda message: message.text.startswith("At") or way.startswith("closed")):
        tab.keyboard.press("Enter")
    assert_no_password(recorder)
    steps = steps_of(recorder)
    assert {step["args"].get("key") for step in steps} <= {None, "Enter", "[REDACTED:password]"}
    assert "key Z" not in recorder.path.read_text()


@pytest.mark.slow
def test_a_password_that_the_page_shows_is_painted_over(recorder, tab):
    recorder.watch(tab).goto("/")
    tab.fill("#w", WORD)
    tab.click("#show")
    tab.evaluate("document.body.append(Object.assign(document.createElement('p'), {textContent: `Not ${w.value}`}))")
    tab.get_by_label("Name").fill("ada")
    picture = picture_of(steps_of(recorder)[-1]).convert("L")
    for selector in ("#w", "p"):
        x, y, width, height = tab.locator(selector).bounding_box().values()
        darkest, lightest = picture.crop((x + 3, y + 3, x + width - 3, y + height - 3)).getextrema()
        assert lightest - darkest < 40


@pytest.mark.slow
def test_popups_frames_and_the_mouse_are_watched_and_other_pages_are_not(recorder, tab):
    recorder.watch(recorder.watch(tab)).goto("/lamps")
    tab.context.new_page().goto("/")
    tab.mouse.click(200, 150)
    tab.get_by_label("Size").select_option("L")
    tab.set_input_files("#f", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"private"})
    tab.get_by_text("Far").click()
    with tab.expect_popup() as opening:
        tab.click("a")
    opening.value.goto("/framed")
    opening.value.frames[1].click("#show")
    assert said(recorder)[1:] == [
        'click button "Add to cart"',
        'select list "Size" ← "L"',
        'upload file "f" ← a.txt',
        'click button "Far"',
        'click link "Account"',
        "go to /framed",
        'click button "Show"',
    ]
    steps = steps_of(recorder)
    assert steps[4]["pointer"] and min(steps[-1]["pointer"].values()) > 0.5


@pytest.mark.slow
def test_a_stuck_page_fails_the_action_as_it_would_unwatched(recorder, tab, monkeypatch):
    recorder.watch(tab, screenshots=False).goto("/")
    monkeypatch.setattr(looking, "_LOOK_MS", 100)
    with tab.expect_console_message():
        tab.evaluate("setTimeout(() => { console.log('stuck'); for (;;); }, 50)")
    with pytest.raises(Error, match=r"Page\.fill: Timeout 100ms"):
        tab.fill("#w", WORD, timeout=100)
    assert_no_password(recorder)
    assert steps_of(recorder)[-1]["ok"] is False


@pytest.mark.slow
def test_an_async_context_is_watched(recorder, chromium_path):
    async def agent():
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=chromium_path)
            context = recorder.watch(await browser.new_context(base_url=ADDRESS))
            await context.route("**/*", serve)
            tab = await context.new_page()
            await tab.goto("/")
            await tab.locator("#w").fill(WORD)
            await tab.get_by_role("button", name="Sign in").click()
            await tab.wait_for_url("**/welcome*")
            with pytest.raises(Error, match=r"Locator\.click: Timeout 50ms"):
                await tab.get_by_role("link", name="None").first.click(timeout=50)
            waiting = asyncio.create_task(tab.click("#never", timeout=50_000))
            while len(steps_of(recorder)) < 5:
                await tab.title()
            waiting.cancel()
            with pytest.raises(asyncio.CancelledError):
                await waiting

    # The sync API keeps a loop running on this thread.
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, agent()).result()
    assert_no_password(recorder)
    assert said(recorder)[2:] == ['click button "Sign in"', 'click link "None"', "click #never"]
    assert [step["ok"] for step in steps_of(recorder)] == [True, True, True, False, False]


def test_what_goes_wrong_belongs_to_the_latest_step_on_its_own_page(recorder, tab):
    other = recorder.watch(tab.context, screenshots=False).new_page()
    tab.goto("/tells")
    other.goto("/lamps")
    tab.evaluate("console.error('Late')")
    tab.locator("#w").press_sequentially("Zq8")
    other.reload()
    tab.evaluate("console.error('key Z')")
    tab.close()

    told = [[each["text"] for each in step.get("consoleMessages", [])] for step in steps_of(recorder)]
    assert told == [["Late"], [], ["[REDACTED:typed]"] * 4, []]
