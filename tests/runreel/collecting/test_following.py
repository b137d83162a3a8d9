import json
import signal
import subprocess
import sys

from tests.running import eventually


def line(number, text, **fields):
    message = {"role": "user", "content": text}
    record = {"sessionId": "followed", "parentUuid": None, "uuid": f"u{number}", "type": "user", "message": message}
    return json.dumps(record | {"timestamp": 1.75e12 + number, **fields}, ensure_ascii=False).encode() + b"\n"


def allow_interrupt():
    """A suite that was started in the background passes on an ignored Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_follow_sends_whole_lines_and_new_files_as_they_appear(server, tmp_path):
    def has(*texts):
        reply = server.api.get("/api/session/followed/replay").json()
        return [event["content"] for event in reply.get("events", ())] == list(texts)

    log = tmp_path / "followed.jsonl"
    log.write_bytes(line(1, "first"))
    environment = server.environment | {"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key}
    command = [sys.executable, "-m", "runreel", "import", "--follow", log]
    with (
        subprocess.Popen(
            command, env=environment, stderr=subprocess.PIPE, text=True, preexec_fn=allow_interrupt
        ) as follower,
        log.open("ab", 0) as growing,
    ):
        try:
            eventually(lambda: has("first"))
            torn = line(3, "北京")
            cut = torn.index("京".encode()) + 1
            growing.write(line(2, "second") + torn[:cut])
            eventually(lambda: has("first", "second"))
            growing.write(torn[cut:])
            (subagents := tmp_path / "followed" / "subagents").mkdir(parents=True)
            (subagents / "agent-a.jsonl").write_bytes(line(4, "child", isSidechain=True, agentId="a"))
            eventually(lambda: has("first", "second", "北京", "child"))
            assert server.api.get("/api/session/followed").json()["status"] == "running"
            follower.send_signal(signal.SIGINT)
            assert "left out" not in follower.communicate()[1]
        finally:
            follower.kill()
    assert server.api.get("/api/session/followed").json()["status"] == "stopped"
