"""Scripts, the calls that they make, and how both are counted, shown and resumed."""

import json

import pytest
from click.testing import CliRunner

from events_app.ingest.destination import ProjectDestination
from events_app.maintenance.rebuild import rebuild
from runreel import filter_events, rebuild_messages
from runreel.cli.show import show
from runreel.formats.logfile import LogFile
from runreel.runs.importing import Import
from sessions_app.models import Session
from tests.runreel.formats.codex_logs import CODE_MODE, CODE_MODE_STEPS, meta, numbered, output, ran, said, script, wait
from tests.runreel.formats.samples import Replayed, encoded, imported, upload

pytestmark = pytest.mark.filterwarnings("ignore:No whole input")

BOOM = "Script error:\nboom"
YIELDED = (script("a", "slow()"), output("a", "running with cell ID 7"), wait("w", 7))
PRINTED = '{"chunk_id":"1","wall_time_seconds":0.1,"exit_code":2,"output":"no"}'
# Each with its steps, as the script that it is under, its tool and its outcome.
SCRIPTS = {
    "throws after a success": (
        (script("a", "go()"), ran(1, "ls"), output("a", "failed", BOOM)),
        [(None, "exec", "error"), ("a", "exec_command", "success")],
    ),
    "throws after a failure": (
        (script("a", "go()"), ran(1, "ls", 2), output("a", "failed", BOOM)),
        [("a", "exec_command", "error")],
    ),
    "is waited for": ((*YIELDED, ran(1, "make", 2), output("w")), [("a", "exec_command", "error")]),
    "fails in a wait": ((*YIELDED, output("w", "failed", BOOM)), [(None, "exec", "error")]),
    "is waited for twice": (
        (*YIELDED, output("w", "running with cell ID 7"), wait("x", 7), output("x")),
        [(None, "exec", "success")],
    ),
    "waits for a cell of another log": ((wait("w", 3), output("w", "failed", BOOM)), [(None, "wait", "error")]),
    "comes with another": (
        (script("a", "go()"), script("b", "go()"), ran(1, "ls"), output("a"), ran(2, "pwd"), output("b")),
        [("a", "exec_command", "success"), ("b", "exec_command", "success")],
    ),
    "is outlived by its command": (
        (
            script("a", "go()"),
            output("a"),
            script("b", "go()"),
            ran(1, "make", 2, began=2),
            output("b", printed=PRINTED),
        ),
        [("a", "exec_command", "error"), (None, "exec", "success")],
    ),
}


def figures(run):
    return [run.session["stats"][name] for name in ("toolCalls", "failedToolCalls")]


def resumed(person):
    return person.read("/api/session/main/messages", format="openai")["messages"]


@pytest.mark.parametrize(("lines", "steps"), SCRIPTS.values(), ids=SCRIPTS)
def test_a_failure_counts_once_when_followed_imported_again_or_rebuilt(creator, tmp_path, lines, steps):
    log, path = numbered(meta(), said("user", "Go"), *lines), tmp_path / "log.jsonl"
    job = Import(ProjectDestination(creator.project, creator.user, ""), LogFile(path))
    for count in range(1, len(log) + 1):
        path.write_bytes(encoded(log[:count]))
        with job.log.open() as stream:
            job.take(job.log.read(stream, growing=True))
    assert upload(creator, log)["accepted"] == 0
    for _ in range(2):
        assert [(step["parentActionId"], step["toolName"], step["status"]) for step in creator.steps("main")] == steps
        assert figures(Replayed(creator, "main")) == [len(steps), sum(step[2] == "error" for step in steps)]
        rebuild(Session.objects.get())

    seen = [payload["output"] for _, payload in lines if "output" in payload]
    for messages in (resumed(creator), rebuild_messages(path)):
        assert [message["content"] for message in messages if message["role"] == "tool"] == seen


def test_where_commands_are_not_recorded_a_printed_exit_code_counts(creator):
    [run] = imported(creator, numbered(meta(history_mode="legacy"), script("a", "go()"), output("a", printed=PRINTED)))
    assert run.steps == [("exec", "error")]


def test_a_resume_holds_the_scripts_and_not_what_they_ran(creator):
    [run] = imported(creator, CODE_MODE)
    assert (run.steps, run.session["warnings"]) == (CODE_MODE_STEPS, [])
    text = json.dumps(resumed(creator))
    assert "tools.exec_command" in text and "1 failed" in text
    assert "too cold" not in text and "heat = 900" not in text


def test_the_player_has_each_panel_and_knows_the_headings(creator):
    upload(creator, CODE_MODE)
    seqs = ",".join(str(step["endSeq"]) for step in creator.steps("main"))
    command, patch, _, thrown = creator.read("/api/session/main/player/pieces", panels=seqs)["panels"].values()
    assert "data-terminal" in command and "exit 1" in command and "too cold" in command
    assert "/srv/kiln.py" in patch and 'class="added"' in patch
    assert "glaze()" in thrown and "glaze is not defined" in thrown
    assert len(creator.read("/api/session/main/player/index")["index"]["headings"]) == 2


@pytest.mark.parametrize("flag", ["hideTerminal", "hideFiles"])
def test_a_link_that_hides_commands_or_files_hides_scripts(creator, flag):
    upload(creator, CODE_MODE)
    shown = creator.share("main", **{flag: True}).get("replay").json()
    assert "tools." not in json.dumps(shown) and "glaze" not in json.dumps(shown)
    assert shown["session"]["stats"]["toolCalls"] == 4


def test_a_scripts_summary_names_its_commands_and_holds_no_part_of_a_secret(creator):
    command = f"echo {'x ' * 70} ghp_{'aB3d' * 9}"
    upload(creator, numbered(meta(), script("a", f'await tools.exec_command({{cmd: "{command}"}})')))
    assert creator.steps("main")[0]["summary"].startswith("echo x x")
    assert "aB3d" not in json.dumps(creator.events("main"))


def test_a_clip_has_a_heading_only_with_all_its_steps(creator):
    upload(creator, CODE_MODE)
    for last, calls in ((2, {"a", "exec-1", "exec-2"}), (3, {"a", "exec-1", "b", "exec-2", "exec-3"})):
        shown = creator.add_link("main", firstStep=1, lastStep=last).get("replay").json()
        assert {event["actionId"] for event in shown["events"] if "actionId" in event} == calls
        assert shown["session"]["stats"]["toolCalls"] == last


def test_a_loop_is_found_across_scripts(creator):
    lines = (line for name in "abc" for line in (script(name, "go()"), ran(name, "make"), output(name)))
    upload(creator, numbered(meta(), *lines))
    [finding] = creator.read("/api/session/main/findings")["findings"]
    assert finding["message"] == "exec_command repeated 3 times with the same result"


@pytest.mark.parametrize("form", ["jsonl", "atif", "otlp"])
def test_an_export_has_the_same_steps(creator, outsider, form):
    upload(creator, CODE_MODE)
    exported = creator.get("/api/session/main/export", {"format": form}).getvalue()
    [session] = outsider.send("POST", "/api/import", exported).json()["sessions"]
    assert Replayed(outsider, session["id"]).steps == CODE_MODE_STEPS
    assert b"tools.apply_patch" in exported


def test_the_debugger_has_each_script_and_each_failure_once(tmp_path):
    (path := tmp_path / "log.jsonl").write_bytes(encoded(CODE_MODE))
    printed = CliRunner().invoke(show, [str(path)]).output
    assert (printed.count("→ exec "), printed.count("! failure")) == (3, 2)
    path.write_bytes(encoded(numbered(meta(), *SCRIPTS["throws after a failure"][0])))
    assert [event["actionId"] for event in filter_events(path, failed=True)] == ["exec-1"]
