"""The command and the pytest plugin, on the example that the manual uses."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from runreel.cli import main
from runreel.rerun.noise import Noise
from runreel.rerun.recorded import Recording
from tests.runreel.recording.logs import REPOSITORY
from tests.runreel.rerun.agents import says

RUN, AGENT = "runs/refund.jsonl", ("--", sys.executable, "-S", "agent.py")
OWN_TESTS = """
import os, sys
import openai, pytest

client = openai.OpenAI(api_key="made before any proxy")

def test_unmarked():
    loaded = [name for name in sys.modules if name.startswith("runreel.")]
    assert loaded == ["runreel.rerun", "runreel.rerun.pytest_plugin"]

@pytest.mark.runreel(noise=r"pid \\w+")
@pytest.mark.parametrize("name", ["a", "b"])
def test_asks(name, tmp_path):
    prompt = f"Name a file in {tmp_path} for {name}, pid x{os.getpid()}." + os.environ.get("MORE", "") * (name == "b")
    reply = client.chat.completions.create(model="m", messages=[{"role": "user", "content": prompt}])
    assert reply.choices[0].message.content == f"{tmp_path}/{name}"

def test_all_is_put_back():
    assert str(client.base_url).rstrip("/") == os.environ["OPENAI_BASE_URL"] == os.environ["SCRIPTED"]
    assert "OPENAI_API_KEY" not in os.environ
"""


@pytest.fixture(autouse=True)
def example(own_folder_and_scripted_model):
    shutil.copytree(REPOSITORY / "examples" / "refund", ".", dirs_exist_ok=True)


def rerun(*arguments, **options):
    return CliRunner().invoke(main, ["rerun", *arguments], catch_exceptions=False, **options)


def change_agent(old, new):
    Path("agent.py").write_text(Path("agent.py").read_text().replace(old, new))


def run_pytest(*arguments, **environment):
    plugins = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    command = [sys.executable, "-m", "pytest", "-p", "runreel", "-q", *arguments]
    return subprocess.run(command, env=os.environ | plugins | environment, capture_output=True, text=True)


def test_the_example_runs_with_no_key_and_the_new_run_continues_the_old(script, tmp_path):
    done = rerun(RUN, "--id", "again", *AGENT)
    assert (done.exit_code, script.requests) == (0, [])
    assert Path("refunds.txt").read_text() == "Order 1042: $35\n"
    assert "tools run for real" in done.stderr
    assert "Reused 3 model calls, which saved 633 tokens in, 109 out ($0.00" in done.stderr
    first = json.loads((tmp_path / "logs" / "again.jsonl").read_text().splitlines()[0])
    assert first["continues"] == {"sessionId": "refund", "seq": 12}


def test_a_difference_gives_exit_code_1_but_with_upto_the_commands_own(script):
    change_agent("in full", "by half\\x1b[2J")
    done = rerun(RUN, *AGENT)
    assert (done.exit_code, script.requests) == (1, [])
    assert "+ Refund an order by half if" in done.stderr
    script.replies.append(says("chat", "No."))
    assert rerun(RUN, "--upto", "5", *AGENT).exit_code == 0
    assert len(script.requests) == 1
    assert rerun(RUN, "--", "sh", "-c", "exit 7").exit_code == 1
    assert rerun(RUN, "--upto", "5", "--", "sh", "-c", "exit 7").exit_code == 7


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (("nowhere",), "There is no file nowhere"),
        ((RUN, "--id", "refund"), "names the recording itself"),
        ((RUN, "--retry"), "--retry needs --upto"),
        ((RUN, "--noise", "("), "not a valid regular expression"),
        ((RUN, "--upstream", "nowhere"), "must be an http"),
    ],
)
def test_bad_arguments_run_nothing(arguments, problem, tmp_path):
    done = rerun(*arguments, *AGENT)
    assert (done.exit_code > 0, Path("refunds.txt").exists()) == (True, False)
    assert problem in done.stderr
    assert list(tmp_path.glob("logs/*.jsonl")) == []


def test_a_command_that_fails_is_not_said_to_have_gone_well():
    done = rerun(RUN, "--id", "again", "--", "sh", "-c", '"$@"; exit 3', "sh", *AGENT[1:])
    assert done.exit_code == 3
    assert "were as recorded. The command exited with code 3." in done.stderr
    keyless = rerun(RUN, "--id", "again", "--upto", "5", "--", "false").stderr
    assert "OPENAI_API_KEY is not set" in keyless
    assert "again.jsonl exists" in keyless
    assert "container" not in keyless


def test_a_run_from_a_server_is_asked_about_and_its_rerun_is_free(server):
    Path(RUN).write_text(Path(RUN).read_text().replace('"run": "refund"', '"run": "refund-on-server"'))
    server.api.post("/api/events", content=Path(RUN).read_bytes(), headers={"Content-Type": "application/x-ndjson"})
    environment = {"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key}
    for answer in ("", "n\n"):
        refused = rerun("refund-on-server", *AGENT, env=environment, input=answer)
        assert (refused.exit_code, Path("refunds.txt").exists()) == (1, False)
        assert "pass --yes" in refused.stderr
    assert rerun("refund-on-server", *AGENT, env=environment, input="y\n").exit_code == 0
    assert rerun("refund-on-server", "--yes", "--id", "refund-again", *AGENT, env=environment).exit_code == 0
    session = server.api.get("/api/session/refund-again").json()
    assert session["continues"] == {"sessionId": "refund-on-server", "seq": 12}
    figures = [session["stats"][name] for name in ("modelCalls", "toolCalls", "inputTokens", "costUsd", "costPartial")]
    assert figures == [3, 2, 0, 0, False]


@pytest.mark.slow
def test_a_marked_test_needs_its_recording():
    Path("test_new.py").write_text("import pytest\n@pytest.mark.runreel('runs/new.jsonl')\ndef test_new(): pass")
    done = run_pytest("--strict-markers")
    assert "1 passed, 1 error" in done.stdout
    assert "runs/new.jsonl. Make it with --runreel-record." in done.stdout


@pytest.mark.slow
def test_a_marked_test_is_recorded_and_then_needs_no_model(script, tmp_path):
    Path("test_own.py").write_text(OWN_TESTS)
    script.replies[:] = (says("chat", f"{tmp_path}/one/test_asks_{name}_0/{name}") for name in "ab")
    upstream = {"SCRIPTED": os.environ["OPENAI_BASE_URL"]}
    recorded = run_pytest("test_own.py", "--runreel-record", f"--basetemp={tmp_path}/one", **upstream)
    assert "4 passed" in recorded.stdout, recorded.stdout
    again = run_pytest("test_own.py", f"--basetemp={tmp_path}/two", MORE=" Be quick.", **upstream)
    assert "1 failed, 3 passed" in again.stdout, again.stdout
    assert "+ Name a file in" in again.stdout
    assert len(script.requests) == 2


def test_compare_opens_where_a_rerun_parts_and_not_at_noise(server, script):
    environment = {"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key}
    change_agent('"damaged"}', '"damaged", "seen": "2026-01-01"}')
    script.replies[:] = (call.body for call in Recording(RUN, Noise()).calls)
    assert CliRunner().invoke(main, ["run", "--id", "parting-a", *AGENT], env=environment).exit_code == 0
    change_agent("2026-01-01", "2027-02-02")
    change_agent("Refunded.", "Declined.")
    assert rerun("parting-a", "--id", "parting-b", *AGENT, env=environment).exit_code == 1
    compared = server.api.get("/api/compare", params={"a": "parting-a", "b": "parting-b"}).json()
    assert compared["firstDifference"] == 1


def test_a_program_that_records_itself_does_not_add_to_the_recording(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    shutil.copy(RUN, logs)
    program = "import agent, runreel; runreel.EventRecorder('refund').message('Hello')"
    rerun("refund", "--id", "again", "--", sys.executable, "-c", program)
    assert (logs / "refund.jsonl").read_text() == Path(RUN).read_text()
    assert "Hello" in (logs / "again-own.jsonl").read_text()
