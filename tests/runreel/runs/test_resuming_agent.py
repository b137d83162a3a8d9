import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from runreel import filter_events
from tests.runreel.runs.rules import check_openai

AGENT = Path(__file__).parents[3] / "examples" / "resuming_agent.py"
GUESTS = ["Ada", "Ben", "Cleo"]


class Model(BaseHTTPRequestHandler):
    """Knows only what it is sent: it asks for the first guest whose invitation is not among the results."""

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        check_openai(messages)
        results = [message["content"] for message in messages if message["role"] == "tool"]
        guest = next((name for name in GUESTS if f"Invited {name}." not in results), None)
        if guest == "Cleo" and self.server.victim:
            self.server.victim.kill()
            self.server.victim = None
            return
        call = {
            "id": f"call_{guest}",
            "type": "function",
            "function": {"name": "invite", "arguments": json.dumps({"name": guest})},
        }
        reply = (
            {"role": "assistant", "content": None, "tool_calls": [call]}
            if guest
            else {"role": "assistant", "content": "Done."}
        )
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"model": "gpt-4o", "choices": [{"index": 0, "message": reply}]}).encode())


@pytest.fixture
def model():
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_a_killed_agent_resumes_from_its_log_and_repeats_no_call(model, tmp_path):
    environment = os.environ | {
        "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
        "OPENAI_API_KEY": "unused",
    }
    options = {"cwd": tmp_path, "env": environment}
    model.victim = first = subprocess.Popen([sys.executable, AGENT], **options)
    assert first.wait() == -signal.SIGKILL
    assert (tmp_path / "invitations.txt").read_text().split() == ["Ada", "Ben"]

    [log] = tmp_path.glob("replay_logs/*.jsonl")
    assert subprocess.check_output([sys.executable, AGENT, log.stem], text=True, **options) == "Done.\n"
    assert (tmp_path / "invitations.txt").read_text().split() == GUESTS
    assert [record["args"]["name"] for record in filter_events(log, "tool_call")] == GUESTS
