"""Reading logs and sessions back, and running agents in processes of their own."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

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
