"""Reading logs and sessions back, and running agents in processes of their own."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

from runreel.analysis.text import reply_text
from runreel.messages.replies.kept import recorded_reply
from runreel.schema.runlog import translate

REPOSITORY = Path(__file__).parents[3]
MADE_UP_KEY = "ghp_" + "Zq8Lm3Xv7Rt2Kp9Wd4Hs6Bn1Jc5Yf0Ga8Ue3"


def records(path, *types):
    found = [json.loads(line) for line in Path(path).read_text().splitlines()]
    return [record for record in found if not types or record["type"] in types]


def stored(server, session_id):
    reply = server.api.get(f"/api/session/{session_id}/replay", params={"limit": 5000})
    return reply.json()["events"] if reply.is_success else []


def run_python(program, **environment):
    command = [sys.executable, "-c", textwrap.dedent(program)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def story(path):
    """What a reader sees of a run, in order: who said what, and how each step ended."""
    told = []
    for event in map(translate, records(path)):
        if event["type"] in ("chat", "explanation"):
            told.append((event.get("sender", "thinking"), event["content"]))
        elif event["type"] == "toolUsed" and event["status"] != "start":
            told.append((event["tool"], event["status"]))
        elif event["type"] == "llmCall" and reply_text(event):
            told.append(("assistant", reply_text(event)))
    return told


def replies_again(path, request=None):
    events = list(map(translate, records(path)))
    calls = [call["call_id"] for call in records(path, "llm_call")]
    return [recorded_reply([each for each in events if each.get("callId") == call], request or {}) for call in calls]
