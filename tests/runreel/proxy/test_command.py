"""`runreel run` itself."""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from runreel.cli import main
from tests.running import eventually
from tests.runreel.recording.logs import records, stored
from tests.runreel.recording.scripted import completion

LOG = Path("replay_logs/it.jsonl")
AGENT = """
import json, os, sys, urllib.request
body = json.dumps({"model": "gpt-4o", "messages": [{"role": "user", "content": "What is to do?"}]}).encode()
reply = json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body))
print(reply["choices"][0]["message"]["content"], flush=True)
sys.exit(int(input()))
"""
COUNTER = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGUSR1])
print("ready", all(map(os.isatty, (0, 1, 2))), flush=True)
while signal.sigwait([signal.SIGINT, signal.SIGUSR1]) == signal.SIGINT:
    print("interrupted", flush=True)
"""


def command(upstream, *words):
    return [sys.executable, "-m", "runreel", "run", "--id", "it", "--upstream", upstream.url, "--", *words]


def invoke(upstream, *words):
    return CliRunner().invoke(main, command(upstream, *words)[3:])


def test_a_run_shows_live_and_keeps_its_streams_and_exit_code(upstream, server):
    upstream.reply(completion(content="Buy milk.") | {"usage": {"prompt_tokens": 30, "completion_tokens": 7}})
    words = [word if word != "it" else "proxied" for word in command(upstream, sys.executable, "-c", AGENT)]
    variables = os.environ | {"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key}
    with subprocess.Popen(words, env=variables, stdin=-1, stdout=-1, stderr=-1, text=True) as process:
        eventually(lambda: any(event.get("output") == "Buy milk." for event in stored(server, "proxied")))
        output, errors = process.communicate("3\n")
    assert (process.returncode, output) == (3, "Buy milk.\n")
    assert "Recorded 1 model call in" in errors
    session = eventually(
        lambda: (found := server.api.get("/api/session/proxied").json())["status"] == "error" and found
    )
    assert (session["title"], session["stats"]["inputTokens"]) == ("What is to do?", 30)
    assert session["metadata"]["upstreams"] == [words[words.index("--upstream") + 1]]


def test_a_signal_is_passed_on_and_ends_both(upstream):
    words = command(upstream, "sh", "-c", "echo ready; exec sleep 600")
    with subprocess.Popen(words, stdout=-1, stderr=-1, start_new_session=True) as process:
        process.stdout.readline()
        process.terminate()
        process.communicate()
    assert process.returncode == -signal.SIGTERM
    assert "signal 15" in records(LOG)[-1]["err"]


def test_the_command_has_the_terminal_and_gets_ctrl_c_once(upstream):
    ours, theirs = pty.openpty()
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    words = [sys.executable, "-c", login, *command(upstream, sys.executable, "-c", COUNTER)]
    with subprocess.Popen(words, stdin=theirs) as process, open(ours, "rb") as screen:  # noqa: PTH123
        assert screen.readline() == b"ready True\r\n"
        os.write(ours, b"\x03")
        assert b"interrupted" in screen.readline()
        process.send_signal(signal.SIGUSR1)
        assert b"No model call" in screen.readline()
        assert process.wait() == 0
    os.close(theirs)


def test_a_run_with_no_calls_says_why_that_may_be(upstream):
    upstream.reply({})
    program = "import os, urllib.request as u; u.urlopen(os.environ['OPENAI_BASE_URL'] + '/audio/speech?key=x', b'{}')"
    result = invoke(upstream, sys.executable, "-c", program)
    assert result.exit_code == 0
    assert "POST /v1/audio/speech." in result.stderr
    assert "name a base URL" in result.stderr
    assert "is added to it" in invoke(upstream, "true").stderr


def test_failed_calls_are_counted_apart(upstream):
    upstream.reply({"error": "Wrong key."}, status=401)
    assert "Recorded 1 model call, of which 1 failed, in" in invoke(upstream, sys.executable, "-c", AGENT).stderr


@pytest.mark.parametrize(("program", "code"), [("no-such-agent", 127), ("./notes.txt", 126)])
def test_a_command_that_cannot_start(program, code, upstream):
    Path("notes.txt").touch()
    result = invoke(upstream, program)
    assert (result.exit_code, program in result.stderr, LOG.exists()) == (code, True, code == 126)


def test_other_commands_do_not_load_the_proxy():
    program = "import runreel.cli.run, sys; assert not {'uvicorn', 'httpx', 'runreel.proxy'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", program], check=True)
