"""Each way from the admin to the step that went wrong."""

import json

import pytest
from playwright.sync_api import expect

from runreel.schema.timestamps import now_ms
from tests.browser.conftest import Run
from tests.browser.watching import at, say, tool
from tests.running import eventually

pytestmark = pytest.mark.slow

SESSIONS = "/admin/sessions_app/session/"
LOOP, FAILURE = 3, 6


@pytest.fixture
def bad_run(server, run):
    run.time, run.tool = now_ms() - 60_000, f"pay_{run.id[:6]}"
    run.post(
        say(f"Pay {run.id}", "user"),
        tool("read", arguments={"path": "invoice"}),
        *(tool("retry", result="busy") for _ in range(3)),
        tool(run.tool, "error", arguments={"amount": -5}, errorMsg=f"金额无效 {run.tool}"),
        say("I gave up."),
    )
    eventually(lambda: server.api.get(f"/api/session/{run.id}").json()["findings"])
    return run


def test_by_search(page, bad_run):
    page.goto("/admin/")
    page.get_by_role("searchbox").fill(f"金额 {bad_run.tool}")
    page.keyboard.press("Enter")
    page.locator("mark", has_text="金额").click()
    at(page, FAILURE)
    expect(page.locator(".failure")).to_contain_text('"amount": -5')


def test_by_a_tools_failures_on_the_dashboard(page, bad_run):
    page.goto("/admin/")
    expect(page.locator("#live")).to_contain_text(bad_run.id)
    page.locator("#tools tr", has_text=bad_run.tool).locator("a.rr-bad").click()
    page.locator(".rr-hit").click()
    at(page, FAILURE)


def test_by_a_finding_on_the_list_then_in_the_player(page, bad_run):
    page.goto(SESSIONS)
    page.locator("tr", has_text=bad_run.id).get_by_text("1 loop").click()
    at(page, LOOP)
    page.locator("#notes").click()
    page.locator("dialog button", has_text="金额无效").click()
    at(page, FAILURE)


def test_by_comparing_with_a_good_run(page, server, bad_run):
    Run(server.api).post(
        say(f"Good {bad_run.id}", "user"),
        tool("read", arguments={"path": "invoice"}),
        tool(bad_run.tool, arguments={"amount": 5}),
    )
    page.goto(f"{SESSIONS}?q={bad_run.id}")
    page.locator("#action-toggle").check()
    page.locator("[name=action]").select_option("compare")
    page.locator("[name=index]").click()
    expect(page.locator("#first-difference")).to_be_in_viewport()
    expect(page.locator(".rr-pair.arguments")).to_contain_text('"amount": -5')
    page.locator("#first-difference a").click()
    at(page, LOOP)


def test_a_long_comparison_opens_at_the_first_difference(page, server, run):
    other = Run(server.api)
    for each in (run, other):
        each.post(*(tool("read", arguments={"n": n}, result=n == 170 and each.id) for n in range(250)))
    page.goto(f"{SESSIONS}compare/?a={run.id}&b={other.id}")
    expect(page.locator("#first-difference")).to_be_in_viewport()
    expect(page.locator("#first-difference")).to_contain_text("171 read")


def test_commenting_on_it_and_resuming_from_it(page, bad_run):
    page.goto(f"{bad_run.url}?seq={FAILURE}")
    page.get_by_role("button", name="Comment", exact=True).click()
    page.locator("dialog textarea").fill("The sign is wrong")
    page.get_by_role("button", name="Add comment").click()
    expect(page.locator("#panel .comments")).to_contain_text("The sign is wrong")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Resume from here").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="OpenAI Chat").click()
    assert "金额无效" in json.loads(download.value.path().read_text())["messages"][-1]["content"]


def test_resuming_from_a_message_offers_to_continue_after_the_assistants_turn(page, run):
    page.goto(run.post(say("Rain?", "user"), say("Yes.", "assistant"), say("A coat?", "user")).url + "?seq=3")
    page.locator(".message.assistant").get_by_role("button", name="Resume from this message").click()
    page.get_by_role("button", name="Add a user message").click()
    expect(page.locator("#resume-command")).to_contain_text("--upto 2 --continue")
    with page.expect_download() as download:
        page.get_by_role("link", name="Gemini").click()
    contents = json.loads(download.value.path().read_text())["messages"]
    assert [content["parts"][0]["text"] for content in contents] == ["Rain?", "Yes.", "Continue from here."]


def test_uploading_logs_through_a_lost_connection(page, run, tmp_path):
    page.goto(f"{SESSIONS}upload/")
    (tmp_path / "a.jsonl").write_text(json.dumps({"run": run.id, "seq": 1, "type": "run_started", "task": "Uploaded"}))
    (tmp_path / "b.txt").write_text("hi")
    with (tmp_path / "c.jsonl").open("wb") as sparse:
        sparse.truncate(2**28 + 1)
    page.get_by_label("Log files").set_input_files(sorted(tmp_path.iterdir()))
    page.route("**/upload/", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Import").dblclick()
    refusals = ["formats that are listed above", "256.0\xa0MB at most"]
    expect(page.get_by_role("alert")).to_contain_text(["could not be reached", *refusals])
    expect(page.get_by_label("Log files")).to_be_enabled()
    page.problems.remove("Failed to load resource: net::ERR_FAILED")

    page.get_by_role("button", name="Import").click()
    expect(page.locator("#outcomes h2")).to_have_text(["a.jsonl", "b.txt", "c.jsonl"])
    page.get_by_role("link", name="▶ Replay").click()
    expect(page.locator("#timeline")).to_contain_text("Uploaded")
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text(refusals)


def test_the_dashboard_turns_to_the_browsers_zone(open_page, run):
    run.post(say("Hello", "user"))
    page = open_page(timezone_id="America/St_Johns")
    page.goto("/admin/")
    expect(page.locator("[data-zone]")).to_contain_text("America/St_Johns")
