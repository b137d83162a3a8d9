"""The log that a release's recorder wrote."""

import json
import runpy
from pathlib import Path

import pytest

import runreel
from tests.release.answers import as_in_a_copy, changed_answers, differences, without
from tests.running import Server


@pytest.fixture
def log(release, tmp_path):
    path = tmp_path / "v1-log.jsonl"
    path.write_bytes(release.read("run_log.jsonl"))
    return path


def records_in(data):
    return [json.loads(line) for line in data.splitlines()]


def test_the_commands_read_it_as_they_did(release, log, tmp_path):
    run = Server(tmp_path, DATABASE_URL="").run
    for command, kept in release.expected["run log"]["commands"].items():
        printed = run(*command.split(), log).stdout
        given = records_in(printed) if command.startswith("show") else [json.loads(printed)]
        assert list(differences(kept, given, command)) == []
    assert "No answer" in run("show", log, "--failed").stdout
    assert json.loads(run("resume", log, "--continue").stdout)["messages"][-1]["role"] == "user"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_functions_read_it_as_they_did(release, log):
    for function, arguments, kept in release.expected["run log"]["calls"]:
        assert list(differences(kept, getattr(runreel, function)(log, **arguments), function)) == []


def test_an_event_log_carries_on_from_it(log):
    before = log.read_bytes()
    with runreel.EventLog("v1-log", log.parent) as reopened:
        record = reopened.emit("run_started", task="And tomorrow?")
    assert record["seq"] == len(before.splitlines()) + 1
    assert log.read_bytes().startswith(before)
    assert runreel.filter_events(log) == [*records_in(before), record]


@pytest.mark.parametrize("command", ["import", "push"])
def test_it_becomes_the_session_that_it_became(release, any_installation, empty_project, log, command):
    any_installation.run(command, log, RUNREEL_URL=any_installation.url, RUNREEL_API_KEY=release.keys["empty"])
    assert changed_answers(empty_project, as_in_a_copy(release.expected["sessions"]["v1-log"])) == []


def test_it_is_not_stored_again(release, installation, owner, log):
    for command in ("import", "push"):
        installation.run(command, log, RUNREEL_URL=installation.url, RUNREEL_API_KEY=release.keys["owner"])
    assert owner.get("/api/session/v1-log").json()["stats"]["events"] == len(log.read_bytes().splitlines())


def test_the_first_recorders_requests_are_answered_as_it_expects(release, empty_project, log):
    described = {"sessionId": "v1-log", "title": "Weather", "tags": ["sample"], "metadata": {"try": 1}}
    # It names no content type for this one.
    empty_project.post("/api/sessions", content=json.dumps(described)).raise_for_status()
    lines = log.read_bytes()
    receipt = empty_project.post(
        "/api/events", content=lines + b"{}\n", headers={"Content-Type": "application/x-ndjson"}
    ).json()

    assert (receipt["accepted"], receipt["duplicates"]) == (len(lines.splitlines()), 0)
    assert [bool(session["url"]) for session in receipt["sessions"]] == [True]
    assert [bool(rejection["error"]["message"]) for rejection in receipt["rejected"]] == [True]
    assert changed_answers(empty_project, as_in_a_copy(release.expected["sessions"]["v1-log"])) == []


def test_the_program_that_wrote_it_still_writes_the_same(release, tmp_path, monkeypatch):
    monkeypatch.setenv("RUNREEL_LOG_DIR", str(tmp_path))
    runpy.run_path(str(Path(__file__).with_name("sample_agent.py")))

    chance = ("ts", "ms", "durationMs", "call_id", "repeats", "id", "targetEventId")
    kept = without(records_in(release.read("run_log.jsonl")), *chance)
    assert list(differences(kept, records_in((tmp_path / "v1-log.jsonl").read_bytes()))) == []
