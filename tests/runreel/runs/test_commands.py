import json
import os
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from runreel import filter_events
from runreel.cli import main
from tests.runreel.runs.test_resume import call, result, write_log

RUN = [
    {"type": "run_started", "task": "查询北京天气"},
    call("a", tool="weather", args={"city": "Beijing"}),
    call("b", tool="Bash", args={"command": "make"}),
    result("b", "\x1b]0;title\x07\x1b[2J\x9bboom\r[bold]", ok=False, ms=1500, tool="Bash"),
    result("a", "sunny", ms=20, tool="weather"),
    {"type": "run_finished", "status": "ok"},
]


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "replay_logs").mkdir()
    return write_log(tmp_path / "replay_logs", *RUN)


def runreel(*arguments, exit_code=0):
    outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == exit_code, outcome.output
    return outcome


@pytest.mark.parametrize(
    ("conditions", "seqs"),
    [
        ({}, [1, 2, 3, 4, 5, 6]),
        ({"etype": "tool_call"}, [2, 3]),
        ({"tool": "weather"}, [2, 5]),
        ({"tool": "terminal", "etype": "tool_call"}, [3]),
        ({"min_ms": 1000}, [4]),
        ({"failed": True}, [4]),
    ],
)
def test_filter_events_returns_the_logs_own_records(log, conditions, seqs):
    records = list(map(json.loads, log.read_text().splitlines()))
    assert filter_events("run", **conditions) == [records[seq - 1] for seq in seqs]


def test_failed_shows_only_failures_with_their_arguments_and_no_control_codes(log):
    shown = runreel("show", "run", "--failed").stdout
    assert [line.strip() for line in shown.splitlines()] == [
        "4 15:06:40 ✕ Bash (1.5 s)",
        'args  {"command": "make"}',
        r"error \x9bboom\r[bold]",
    ]


def test_context_and_json(log):
    shown = runreel("show", log, "--failed", "--context", 1, "--json").stdout
    records = list(map(json.loads, shown.splitlines()))
    assert [record["seq"] for record in records] == [3, 4, 5]
    assert (records[1]["arguments"], records[1]["result"]) == ({"command": "make"}, RUN[3]["result"])
    assert "\x9b" not in shown


def test_a_torn_line_is_named_and_the_rest_is_shown(log):
    log.write_bytes(log.read_bytes() + '{"run": "run", "task": "北'.encode()[:-1])
    outcome = runreel("show", log)
    assert "查询北京天气" in outcome.stdout
    assert "! failure    seq 4: Bash failed" in outcome.stdout
    assert "Line 7" in outcome.stderr


def test_an_unknown_run_is_a_clear_error(log):
    assert "no file nothing" in runreel("show", "nothing", exit_code=1).stderr


def test_stats_takes_a_folder_and_show_says_that_it_does_not(log):
    (log.parent / "other.json").write_text("{}")
    outcome = runreel("stats", log.parent, "--json")
    assert outcome.stdout == runreel("stats", log, "--json").stdout
    assert "other.json: skipped" in outcome.stderr
    assert "is a folder" in runreel("show", log.parent, exit_code=1).stderr


def test_stats_counts_by_tool(log):
    bash = next(
        tool for tool in json.loads(runreel("stats", log, log, "--json").stdout)["tools"] if tool["tool"] == "Bash"
    )
    assert bash == {"tool": "Bash", "calls": 2, "failures": 2, "totalMs": 3000, "p50Ms": 1500, "p95Ms": 1500}
    assert "1.5 s" in runreel("stats", log).stdout


def test_prune_deletes_only_old_run_logs(log):
    old, foreign = log.with_name("old.jsonl"), log.with_name("data.jsonl")
    old.write_text(log.read_text())
    foreign.write_text('{"text": "not ours"}\n')
    for path in (old, foreign):
        os.utime(path, (0, time.time() - 15 * 86_400))
    for options in (["--dry-run"], ["--days", 16]):
        runreel("prune", "--logs", log.parent, *options)
        assert old.exists()
    runreel("prune", "--logs", log.parent)
    assert sorted(log.parent.iterdir()) == [foreign, log]


@pytest.mark.slow
def test_prune_applies_retention(own_server, log):
    server = own_server()
    server.run("import", log)
    for change in ("project SET retention_days = 1", "session SET updated_at = '2020-01-01'"):
        server.sql(f"UPDATE sessions_app_{change} RETURNING 1")
    assert "Would delete 1 sessions" in server.run("prune", "--dry-run").stdout
    assert "Deleted 1 sessions" in server.run("prune").stdout
    assert server.sql("SELECT count(*) FROM events_app_event") == 0


def test_commands_read_a_servers_session_and_follow_it(server, log, monkeypatch):
    url = server.api.post("/api/import", content=log.read_text().replace('"run": "run"', '"run": "debugged"')).json()[
        "sessions"
    ][0]["url"]
    monkeypatch.setenv("RUNREEL_API_KEY", server.key)
    assert runreel("resume", url, "--upto", 4).stdout == runreel("resume", log, "--upto", 4).stdout
    later = {"run": "debugged", "seq": 7, "type": "run_error", "err": "Too late"}
    for source, append in (
        (url, lambda: server.api.post("/api/events", json=later)),
        (log, lambda: log.write_text(log.read_text() + json.dumps(later | {"run": "run"}) + "\n")),
    ):
        command = [sys.executable, "-m", "runreel", "show", source, "--failed", "--follow", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
            try:
                assert json.loads(follower.stdout.readline())["seq"] == 4
                append()
                assert b"Too late" in follower.stdout.readline()
            finally:
                follower.kill()
