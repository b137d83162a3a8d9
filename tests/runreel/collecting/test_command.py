import json
import os
import subprocess
import sys
import uuid

import pytest
from click.testing import CliRunner

from runreel.cli import import_listing, main
from runreel.collecting.agents import known_sources
from runreel.collecting.branches import branch_at
from tests.running import eventually
from tests.runreel.collecting.homes import DAY, append, line, turn
from tests.runreel.formats.agent_logs import AGENT_LOGS, COPILOT
from tests.runreel.formats.importing import import_paths
from tests.runreel.formats.samples import encoded


@pytest.fixture
def home(tmp_path, monkeypatch):
    prefixes = ("CLAUDE", "CODEX", "GEMINI", "XDG", "OPENCODE", "PI_", "COPILOT", "CLINE", "OPENHANDS", "AIDER", "APPD")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RUNREEL_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def remote(server, monkeypatch):
    monkeypatch.setenv("RUNREEL_URL", server.url)
    monkeypatch.setenv("RUNREEL_API_KEY", server.key)
    return server


def run(*arguments, exit_code=0, **options):
    outcome = CliRunner().invoke(main, ["import", *map(str, arguments)], catch_exceptions=False, **options)
    assert outcome.exit_code == exit_code, outcome.output
    return outcome.output


@pytest.mark.parametrize(
    ("system", "variables", "expected"),
    [
        ("linux", {}, [".claude/projects", ".local/share/opencode", ".config/Code/User/globalStorage/saoud"]),
        ("darwin", {}, [".local/share/opencode", "Library/Application Support/Cursor/User/globalStorage/roo"]),
        ("win32", {"APPDATA": "~/roaming"}, [".codex/archived_sessions", "roaming/Code/User"]),
        (
            "linux",
            {"CLAUDE_CONFIG_DIR": "~/c", "CODEX_HOME": "~/x", "XDG_DATA_HOME": "~/d", "COPILOT_HOME": " "},
            ["c/projects", "x/sessions", "d/opencode", ".copilot/session-state"],
        ),
    ],
)
def test_each_systems_folders_and_the_agents_own_variables(home, monkeypatch, system, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "platform", system)
    found = [source.path.relative_to(home).as_posix() for source in known_sources()]
    assert [start for start in expected if not any(path.startswith(start) for path in found)] == []


@pytest.mark.parametrize(
    ("options", "titles"),
    [
        ([], "stock cart audit"),
        (["--since", "7d"], "cart audit"),
        (["--since", "2001-01-01"], "stock cart audit"),
        (["--exclude", "/work/client"], "stock cart"),
        (["--exclude", "client/", "--since", "1 week"], "cart"),
        (["--exclude", "sho"], "stock cart audit"),
        (["--exclude", "*sho*"], "audit"),
        (["--exclude", "cart.jsonl"], "stock audit"),
        (["--exclude", "claude"], ""),
        (["--exclude", "Claude-Code"], ""),
    ],
)
def test_a_dry_run_lists_what_the_options_leave(home, options, titles):
    for name, cwd, age in (
        ("stock", "/work/shop", 9 * DAY),
        ("cart", "/work/shop", 60),
        ("audit", "/work/client/x", 0),
    ):
        append(home / f".claude/projects/p/{name}.jsonl", turn(name, name, cwd=cwd, age=age), age)
    printed = run("--auto", "--dry-run", *options)
    assert [text.split()[-1] for text in printed.splitlines() if "  Claude Code  /" in text] == titles.split()
    assert ("matches nothing" in printed) == ("sho" in options)
    assert not (home / "data").exists()


def test_an_agent_is_excluded_by_the_name_that_is_listed_also_from_a_named_folder(home):
    (log := home / ".copilot/session-state/s/events.jsonl").parent.mkdir(parents=True)
    log.write_bytes(encoded(COPILOT))
    for source in ("--auto", log.parent):
        assert "  GitHub Copilot CLI  " in run(source, "--dry-run")
        for name in ("GitHub Copilot CLI", "Copilot"):
            assert "Would import 0 sessions" in run(source, "--dry-run", "--exclude", name)


def test_auto_names_what_was_lost_or_not_understood(home, remote):
    (log := home / ".gemini/tmp/p/chats/session-1.jsonl").parent.mkdir(parents=True)
    header, *rest = AGENT_LOGS["gemini"]
    log.write_bytes(encoded((header | {"sessionId": str(uuid.uuid4())}, *rest, {"$rewindTo": "gone"}, {"$tide": 4})))
    printed = run("--auto", "--yes")
    assert "1 × rewind to a message that is not in the file" in printed
    assert "unknown type: $tide" in printed


def test_bad_options_are_named(home):
    assert "--since` takes an age" in run("--auto", "--since", "soon", exit_code=1)
    assert "use --auto" in run(exit_code=2)


def test_auto_asks_before_it_first_sends_and_again_before_it_sends_more(home, remote, monkeypatch):
    name = str(uuid.uuid4())
    append(home / ".claude/projects/p/a.jsonl", turn(name, "Hi"))
    refusal = run("--auto", "--since", "1d", exit_code=1)
    assert "1  Claude Code  /work/shop" in refusal
    assert "Add --yes" in refusal
    with monkeypatch.context() as terminal:
        terminal.setattr(import_listing, "_has_terminal", lambda: True)
        run("--auto", "--since", "1d", input="n\n", exit_code=1)
        assert remote.api.get(f"/api/session/{name}").status_code == 404
        run("--auto", "--since", "1d", input="y\n")
    metadata = remote.api.get(f"/api/session/{name}").json()["metadata"]
    assert metadata.items() >= {"format": "Claude Code", "version": "2.1.0", "branch": "main"}.items()
    run("--auto", "--since", "1h")
    run("--auto", exit_code=1)
    assert "1 session in all" in run("--auto", "--yes")


def test_a_folder_import_names_what_it_skips_and_only_counts_side_files(creator, tmp_path):
    append(tmp_path / "a.jsonl", turn("a", "Hi"))
    files = {"notes.txt": "", "other.json": '{"a": 1}', "cut.json": '{\n"a":', "agent-1.meta.json": "{}"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "cut.jsonl.gz").write_bytes(b"\x1f\x8b")
    said = "\n".join(import_paths(creator, tmp_path).said)
    for expected in ("logs: notes.txt", "other.json: skipped", "cut.json: skipped. Not valid JSON", "gz: The compr"):
        assert expected in said
    assert "1 side file" in said
    assert "meta.json" not in said


def test_standard_input_shows_as_it_comes(home, remote):
    def said():
        events = remote.api.get(f"/api/session/{name}/replay").json().get("events", ())
        return [event["content"] for event in events if event["type"] == "chat"]

    name = str(uuid.uuid4())
    command = [sys.executable, "-m", "runreel", "import", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as importer:
        print(json.dumps(line(name, "user", "first")), file=importer.stdin, flush=True)
        eventually(lambda: said() == ["first"])
        printed, _ = importer.communicate(json.dumps(line(name, "user", "second")))
    assert (importer.returncode, said(), name in printed) == (0, ["first", "second"], True)
    assert remote.api.get(f"/api/session/{name}").json()["status"] == "stopped"


def test_standard_input_may_be_one_document_and_is_kept_if_it_cannot_be_sent(home, remote, monkeypatch):
    document = json.dumps({"messages": [{"role": "user", "content": str(uuid.uuid4())}]}, indent=2)
    assert "OpenAI or Anthropic messages, 1 new" in run("-", input=document)
    assert "no known format" in run("-", input='{"a": 1}', exit_code=1)
    monkeypatch.setenv("RUNREEL_API_KEY", "wrong")
    monkeypatch.setattr("tempfile.tempdir", str(home))
    assert "being kept in" in run("-", input=document, exit_code=1)
    assert [kept.read_text() for kept in home.glob("runreel-input-*")] == [document]


def test_a_branch_that_the_agent_did_not_record_is_the_one_checked_out_at_the_time(tmp_path):
    entries = ["100 +0000\tclone: from x", "200 +0100\tcheckout: moving from main to fix", "300 +0000\tcommit: a > 1"]
    (tmp_path / ".git/logs").mkdir(parents=True)
    (tmp_path / ".git/logs/HEAD").write_text("".join(f"0 1 A <a@example.com> {entry}\n" for entry in entries))
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/fix\n")
    assert [branch_at(tmp_path / "src", time) for time in (50, 150, 250, 350)] == [None, "main", "fix", "fix"]
