import shlex
import sys

from click.testing import CliRunner
from playwright.sync_api import expect

from runreel.cli import main
from tests.runreel.recording.logs import REPOSITORY
from tests.runreel.recording.scripted import ScriptedModel, completion

EXAMPLE = REPOSITORY / "examples" / "refund"


def test_the_dialogs_command_makes_a_run_that_is_marked_and_compared(page, server, run, tmp_path, monkeypatch):
    log = (EXAMPLE / "runs" / "refund.jsonl").read_text().replace('"run": "refund"', f'"run": "{run.id}"')
    server.api.post("/api/events", content=log, headers={"Content-Type": "application/x-ndjson"})
    page.goto(f"{run.url}?seq=5")
    page.get_by_role("button", name="Resume from here").click()
    page.locator("[data-copy-from='#rerun-command']").click()
    _, *arguments = shlex.split(page.evaluate("navigator.clipboard.readText()"))

    monkeypatch.chdir(tmp_path)
    (tmp_path / "agent.py").write_text((EXAMPLE / "agent.py").read_text().replace('"damaged"', '"whole"'))
    with ScriptedModel() as model:
        model.replies.append(
            completion(content="No refund.") | {"usage": {"prompt_tokens": 90, "completion_tokens": 3}}
        )
        arguments[1:1] = ["--yes", "--upstream", model.url]
        environment = {"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key}
        done = CliRunner().invoke(main, [*arguments, sys.executable, "-S", "agent.py"], env=environment)
    assert done.exit_code == 0, done.output

    page.goto(done.stderr.split()[-1] + "?seq=99")
    expect(page.get_by_text("reused from the recording")).to_have_count(1)
    expect(page.locator("#facts")).to_contain_text("90 tokens in, 3 out")
    page.get_by_text("reused from the recording").click()
    expect(page.locator("#panel")).to_contain_text("it cost nothing")
    page.locator(".lineage").get_by_role("link", name="Compare").click()
    expect(page.locator("#first-difference")).to_contain_text("whole")
