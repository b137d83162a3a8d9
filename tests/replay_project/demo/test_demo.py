import io
import json
import re
import shlex
import subprocess

import httpx
import pytest
from PIL import Image

from replay_project.demo import sample_data
from tests.running import Server, eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("demo"))
    try:
        server.start("demo", "--instant")
        eventually(lambda: "The demo run" in server.output or "Traceback" in server.output, 90)
        assert "The demo run has finished" in server.output
        server.link = re.search(r"With no login +(\S+)", server.output)[1]
        server.replay = replay_of(server.link).json()
        yield server
    finally:
        server.kill()


def stop(demo, number):
    """The lines under a stop of the tour."""
    return [line.strip() for line in re.search(rf"  {number}\. .*\n((?: {{5}}.*\n)+)", demo.output)[1].splitlines()]


def replay_of(link):
    return httpx.get(link.replace("/share/", "/api/share/").replace("?", "/replay?"))


def events(demo, **wanted):
    return [event for event in demo.replay["events"] if wanted.items() <= event.items()]


def test_the_link_opens_with_no_login_and_the_members_link_does_not(demo):
    assert "Scripted demo" in httpx.get(demo.link).text
    assert httpx.get(re.search(r"As a member +(\S+)", demo.output)[1]).status_code == 302


def test_it_says_that_it_is_scripted_and_invents_no_tokens(demo):
    session = demo.replay["session"]
    assert (session["title"].startswith("Scripted demo"), session["status"]) == (True, "stopped")
    assert "scripted demo" in events(demo, type="chat")[0]["content"]
    assert (session["stats"]["modelCalls"], session["stats"]["inputTokens"]) == (0, None)


def test_a_test_fails_is_fixed_and_passes(demo):
    failed, *_ = outcomes = [event for event in events(demo, tool="terminal") if "exitCode" in event]
    assert [event["exitCode"] for event in outcomes] == [1, 0, 0, 0]
    assert failed["errorMsg"] == "1 failed, 4 passed"
    assert "\x1b[32m5 passed" in outcomes[2]["result"]
    assert "% (24 * 60)" in events(demo, toolName="edit_file", status="success")[0]["result"]["diff"]


def test_the_task_is_true_of_the_data():
    def minute(clock):
        return int(clock[:2]) * 60 + int(clock[3:])

    saturday = [row.split(",") for row in sample_data.rides_csv().splitlines() if row.startswith("Sat")]
    assert sum(minute(end) - minute(start) for _, start, end, _ in saturday) < 0


def test_it_shows_every_kind_of_work(demo):
    assert {event["type"] for event in events(demo)} >= {"planUpdate", "explanation", "chatDelta", "liveStatus"}
    assert sum(event["content"].endswith("\r") for event in events(demo, type="terminalUpdate")) > 20
    assert events(demo, toolName="grep", status="success")[0]["result"].startswith("docs/changes.md:3:")
    assert "Midnight explains" in events(demo, type="chat", agentId="Audit the ride data")[0]["content"]
    assert [event["status"] for event in events(demo, uid="by_hour")] == ["PENDING", "GENERATING", "LOADED"]
    assert events(demo, uid="by_weather")[-1]["status"] == "FAILED"


def test_the_screenshot_is_stored(demo):
    digest = events(demo, tool="browser", status="success")[0]["screenshot"].rpartition(",")[2]
    [stored] = (demo.folder / "data").rglob(f"*{digest}")
    assert Image.open(io.BytesIO(stored.read_bytes())).size == (1680, 1080)


def test_neither_the_key_nor_the_folder_is_on_show(demo):
    shown = json.dumps(demo.replay)
    assert "MAPS_API_KEY=[REDACTED:api-key]" in shown
    assert sample_data.settings_file().split("=")[-1].strip() not in shown
    assert "runreel-demo-" not in shown


def test_the_login_link_opens_the_pages_that_show_the_regression(demo):
    link = re.search(r"\S+/login-link\S+", demo.output)[0]
    with httpx.Client() as browser:
        browser.get(link)
        browser.post(link, data={"csrfmiddlewaretoken": browser.cookies["runreel_csrf"]})
        dashboard, group, comparison = (browser.get(stop(demo, number)[0]).text for number in (3, 4, 5))
        versions = browser.get(f"{demo.url}/api/versions?a=1.0&b=1.1").json()
    assert all(text in dashboard for text in ('id="versions"', "right refund", "83.3%", "33.3%"))
    assert (versions["a"]["sessions"], versions["b"]["sessions"]) == (6, 6)
    assert set(re.findall(r"Ride (R-\d+) ends", group)) == {"R-2041", "R-2113", "R-2198"}
    assert "First difference" in comparison
    assert "Ride R-2041 ends 1417 minutes before it starts" in comparison


def test_the_clip_has_the_failure_and_neither_the_ticket_nor_the_riders_address(demo):
    shown = replay_of(stop(demo, 6)[0]).text
    assert "ValueError" in shown
    assert "[REDACTED:email]" in shown
    assert "example.com" not in shown
    assert "charged too much" not in shown


def test_the_rerun_needs_no_key_and_catches_the_bad_version(demo):
    (_, folder), command = map(shlex.split, stop(demo, 7)[:2])
    good, bad = (
        subprocess.run([*command[:-1], version], cwd=folder, env={}, capture_output=True, text=True)
        for version in (command[-1], "1.1")
    )
    assert (good.returncode, bad.returncode) == (0, 1)
    assert "I have refunded 670p" in good.stdout
    assert "+ ValueError: Ride R-2041" in bad.stderr
