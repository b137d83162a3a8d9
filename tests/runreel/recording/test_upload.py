import signal
import socket
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

from runreel import EventLog, EventRecorder
from runreel.cli import main
from runreel.errors import Unavailable
from runreel.recording.client import Client, Refused
from tests.running import eventually
from tests.runreel.recording.logs import MADE_UP_KEY, records, run_python, stored


@pytest.fixture
def down():
    """The address of a server that is down: a port that is ours, but takes no connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def command(server, *arguments, **environment):
    environment = {"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key} | environment
    return CliRunner().invoke(main, list(map(str, arguments)), env=environment)


def client_seqs(server, session_id):
    return [event["clientSeq"] for event in stored(server, session_id)]


def test_events_arrive_without_a_flush(server):
    recorder = EventRecorder("upload-live", server.url, server.key, title="Live", tags=["a"], metadata={"try": 2})
    recorder.tool_start("shell", command="sleep 1000")
    eventually(lambda: recorder.url and len(stored(server, "upload-live")) == 2)
    session = server.api.get("/api/session/upload-live").json()
    assert (session["title"], session["tags"], session["metadata"]) == ("Live", ["a"], {"try": 2})
    assert recorder.url == f"{server.url}/session/{session['id']}"
    recorder.close()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_an_agent_killed_while_the_server_is_down_loses_nothing(server, down, ending):
    name = f"upload-{ending.name}"
    program = f"""
        import os, threading
        from runreel import EventRecorder

        recorder = EventRecorder({name!r}, title="Killed")
        for number in range(10**6):
            print(recorder.record("chat", content=f"Message {{number}}")["seq"], flush=True)
            if number == 1200:
                threading.Thread(target=os.kill, args=[os.getpid(), {ending.value}]).start()
    """
    agent = run_python(program, RUNREEL_URL=down)
    assert agent.returncode == -ending
    first, second = command(server, "push"), command(server, "push")
    seqs = client_seqs(server, name)
    assert seqs == list(range(1, len(seqs) + 1))
    assert len(seqs) >= int(agent.stdout.split()[-1]) > 1200
    assert (first.exit_code, second.exit_code) == (0, 0)
    assert f"{len(seqs)} new events" in first.output
    assert second.output == f"{name}.jsonl: 0 new events\n"
    assert server.api.get(f"/api/session/{name}").json()["title"] == "Killed"


def test_exit_sends_what_the_agent_and_its_forked_child_recorded(server):
    program = """
        import os
        from runreel import EventRecorder

        recorder = EventRecorder("upload-fork", exit_timeout=60)
        recorder.message("before")
        if os.fork() == 0:
            recorder.message("child")
            os._exit(0)
        os.wait()
        recorder.message("after")
    """
    run_python(program, RUNREEL_URL=server.url, RUNREEL_API_KEY=server.key)
    assert [event["content"] for event in stored(server, "upload-fork")] == ["before", "child", "after"]


def test_the_http_client_loads_behind_the_agent_and_a_child_forked_meanwhile_can_upload(server):
    program = """
        import os, sys, time
        from runreel import EventRecorder

        recorder = EventRecorder("upload-loading", exit_timeout=60)
        assert "httpx" not in sys.modules
        recorder.message("parent")
        while "httpx" not in sys.modules:
            time.sleep(0.001)
        if os.fork() == 0:
            recorder.message("child")
            os._exit(0 if recorder.flush(20) else 1)
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(program, RUNREEL_URL=server.url, RUNREEL_API_KEY=server.key).returncode == 0
    assert [event["content"] for event in stored(server, "upload-loading")] == ["parent", "child"]


def test_a_server_that_never_answers_does_not_hold_up_exit():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        program = "from runreel import EventRecorder; EventRecorder('run', exit_timeout=0.2).message('Hello')"
        agent = run_python(program, RUNREEL_URL=f"http://127.0.0.1:{silent.getsockname()[1]}")
    assert agent.returncode == 0
    assert agent.stderr.startswith("Runreel: The upload was still under way when the recorder closed.")
    assert len(records("replay_logs/run.jsonl")) == 1


def test_upload_push_and_import_store_each_event_once(server):
    with EventRecorder("upload-mix", server.url, server.key, title="Mix", exit_timeout=60) as recorder:
        recorder.start("查询北京天气")
        with recorder.tool("shell", {"ratio": float("nan"), "big": 2**70}) as call:
            call.output(MADE_UP_KEY[:20])
            call.output(MADE_UP_KEY[20:])
            call.screenshot(b"\x89PNG\r\n")
        with recorder.streamed_message() as message:
            message.write("Done")
        recorder.record("note", timestamp=5, sessionId="other")
    assert "0 new events, 10 already there" in command(server, "push", "--all").output
    assert "0 new events, 10 already there" in command(server, "import", recorder.path).output
    assert client_seqs(server, "upload-mix") == list(range(1, 11))


def test_an_unreachable_server_or_a_refused_key_gets_one_warning(server, down, caplog):
    for url, cause in ((down, "cannot be reached"), (server.url, "Check RUNREEL_API_KEY")):
        caplog.clear()
        with EventRecorder("upload-refused", url, "wrong") as recorder:
            for _ in range(3):
                recorder.message("Hello")
                assert recorder.flush() is False
        [warning] = [record.message for record in caplog.records if record.name == "runreel"]
        assert cause in warning
        assert "runreel push" in warning


def test_a_passing_fault_is_retried(server, monkeypatch):
    faults, send = [Unavailable("Busy."), Unavailable("Busy.")], Client.send_lines

    def flaky(client, lines):
        reply = send(client, lines)
        if faults:
            raise faults.pop()
        return reply

    monkeypatch.setattr(Client, "send_lines", flaky)
    recorder = EventRecorder("upload-retry", server.url, server.key)
    recorder.message("Hello")
    eventually(lambda: recorder.url)
    assert (faults, client_seqs(server, "upload-retry")) == ([], [1])
    recorder.close()


def test_a_record_past_a_limit_does_not_hold_up_the_rest(server, monkeypatch):
    send = Client.send_lines

    def limited(client, lines):
        if len(lines) > 1000:
            raise Refused("Too large.", 413, {})
        return send(client, lines)

    monkeypatch.setattr(Client, "send_lines", limited)
    recorder = EventRecorder("upload-limit", tags=["x" * 100])
    for text in ("one", "x" * 2000, "three"):
        recorder.message(text)
    pushed = command(server, "push")
    assert client_seqs(server, "upload-limit") == [1, 2, 4]
    assert pushed.exit_code == 1
    assert "Rejected: Too large." in pushed.output
    assert "tags" in pushed.output


def test_push_sends_what_a_run_continues(server, monkeypatch):
    described = []
    monkeypatch.setattr(Client, "describe_session", lambda _, *arguments: described.append(arguments))
    EventRecorder("upload-second", continues=("upload-first", 7))
    command(server, "push")
    assert described == [("upload-second", {"continues": {"sessionId": "upload-first", "seq": 7}})]


def test_another_project_gets_the_whole_log(server):
    EventLog("upload-twice").emit("chat", content="Hello")
    command(server, "push")
    key = server.new_key("--project", "upload-other")
    assert "1 new events" in command(server, "push", RUNREEL_API_KEY=key).output
    assert httpx.get(f"{server.url}/api/session/upload-twice", headers={"Authorization": f"Bearer {key}"}).is_success


def test_push_says_what_is_missing(server):
    assert "There is no run log in replay_logs" in command(server, "push").output
    assert "Set RUNREEL_URL" in command(server, "push", RUNREEL_URL=None, RUNREEL_API_KEY=None).output
    Path("other.jsonl").write_text('{"type": "user"}\n')
    skipped = command(server, "push", "other.jsonl")
    assert (skipped.exit_code, "Try `runreel import`" in skipped.output) == (1, True)
