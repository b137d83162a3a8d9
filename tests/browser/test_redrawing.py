"""An open viewer, when what it has shown is scrubbed or hidden."""

from playwright.sync_api import expect

from tests.browser.watching import SEQ, at, output, say, terminal_lines, tool, tour
from tests.running import eventually

SECRET = "Falcon"


def record(run):
    return run.post(
        say(f"Launch {SECRET}", "user"),
        *(say(f"Line {number}") for number in range(30)),
        tool("Bash", "start", actionId="a", arguments={"command": f"echo {SECRET}"}),
        output(f"{SECRET} is up\n", "a"),
        tool("Bash", actionId="a"),
        say("Done"),
    )


def scrub(run):
    run.api.post(f"/api/session/{run.id}/scrub", json={"text": SECRET}).raise_for_status()


def test_a_scrub_redraws_everything_in_place(page, run):
    step = record(run).last_seq - 1
    page.goto(f"{run.url}?seq={step}")
    at(page, step)
    page.keyboard.press("/")
    page.keyboard.type(f"echo {SECRET}\n")
    expect(page.locator("#find output")).to_have_text("1 / 1")
    page.locator(".chip").click()
    at(page, step)
    page.locator("#timeline").evaluate("box => box.scrollTop -= 60")
    scrolled = page.locator("#timeline").evaluate("box => box.scrollTop")
    page.get_by_text("Raw JSON").click()
    expect(page.locator("#dialog")).to_contain_text(SECRET)

    scrub(run)

    expect(page.locator("#find output")).to_have_text("No matches")
    expect(page.locator("#dialog")).to_contain_text("echo")
    at(page, step)
    assert terminal_lines(page)[0].endswith("is up")
    assert SECRET not in page.content()
    assert page.locator("#timeline").evaluate("box => box.scrollTop") == scrolled


def test_what_is_being_typed_outlasts_a_scrub(page, run):
    page.goto(record(run).url)
    page.get_by_role("button", name="Comment", exact=True).click()
    page.get_by_role("textbox", name="Comment").fill("Half a thought")
    scrub(run)
    expect(page.locator("#title")).not_to_contain_text(SECRET)
    expect(page.locator("#dialog")).to_contain_text("echo")
    expect(page.locator("#dialog")).not_to_contain_text(SECRET)
    expect(page.get_by_role("textbox", name="Comment")).to_have_value("Half a thought")


def test_old_text_goes_at_once_while_a_busy_server_is_waited_for(open_page, run):
    guest = open_page(signed_in=False)
    guest.goto(record(run).share())
    at(guest, run.last_seq)
    refusals = []

    def refuse(route):
        refusals.append(route.request.url)
        route.fulfill(status=(503, 429)[len(refusals) % 2], headers={"Retry-After": "1"})

    guest.route("**/player/**", refuse)
    run.share(hiddenStrings=[SECRET])
    eventually(lambda: guest.title() and len(refusals) > 1)
    assert SECRET not in guest.content()
    expect(guest.locator("#problem")).to_be_hidden()
    guest.unroute("**/player/**")
    run.post(say("Still live"))
    expect(guest.locator("#timeline")).to_contain_text("Still live")
    assert SECRET not in guest.content()
    guest.problems[:] = [problem for problem in guest.problems if "Failed to load resource" not in problem]


def test_a_change_made_while_disconnected_is_seen_on_reconnecting(open_page, run):
    guest, sockets = open_page(signed_in=False), []
    guest.route_web_socket("**/ws/**", lambda socket: socket.connect_to_server() if sockets else sockets.append(socket))
    guest.goto(record(run).share())
    at(guest, run.last_seq)
    run.share(hideTerminal=True)
    expect(guest.locator("#panel")).to_contain_text(SECRET)
    sockets[0].close(code=4503, reason="busy")
    expect(guest.locator("#panel")).to_contain_text("link hide this")
    assert "is up" not in guest.content()


def test_a_changed_clip_is_redrawn_and_a_dialog_on_a_lost_step_closes(open_page, run):
    links = f"/api/session/{run.post(*tour().values()).id}/links"
    clip = run.api.post(links, json={"firstStep": 1, "lastStep": 3}).json()
    guest = open_page(signed_in=False)
    guest.route("**/blobs/**", lambda route: route.fulfill(status=503), times=1)
    guest.goto(f"{clip['url']}&seq={SEQ['images']}")
    expect(guest.locator("#panel img")).to_have_js_property("naturalWidth", 480)
    assert "503" in guest.problems.pop()
    guest.get_by_text("Raw JSON").click()
    expect(guest.locator("#dialog")).to_contain_text("gears")

    run.api.patch(f"{links}/{clip['id']}", json={"lastStep": 2})

    at(guest, SEQ["search"])
    expect(guest.locator(".chip")).to_have_count(2)
    expect(guest.locator("#dialog")).to_be_hidden()
    expect(guest.locator("#problem")).to_be_hidden()
    assert "gears" not in guest.content()
    assert "404" in guest.problems.pop()


def test_late_events_leave_a_terminal_with_the_output_of_its_moment(page, run):
    began = run.time
    run.post(
        tool("Bash", "start", actionId="a"), output("one\n", "a"), output("two\n", "a"), tool("Bash", actionId="a")
    )
    page.goto(f"{run.url}?seq=2")
    at(page, 2)

    run.post(say("Early", timestamp=began), output("zero\n", "a", timestamp=began + 150))

    expect(page.locator("#timeline")).to_contain_text("Early")
    at(page, 2)
    eventually(lambda: terminal_lines(page)[:3] == ["zero", "one", ""])
