"""Two versions of the help desk answer the same tickets, through the proxy of `runreel run`, and are scored."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from replay_project.demo import scripted_model
from runreel.proxy.command import record_outcome
from runreel.proxy.server import Proxy
from runreel.recording.recorder import EventRecorder

GOOD, BAD = "1.0", "1.1"
# The ticket that the tour follows, and the tool that the bad version breaks.
RIDE, BROKEN_TOOL = "R-2041", "work_out_fare"
AGENT, RECORDING = "agent.py", "recording.jsonl"
# In pence. The last ride does not exist, so neither version can help with it.
_OWED = {RIDE: 670, "R-2057": 170, "R-2113": 610, "R-2160": 250, "R-2198": 310, "R-9120": 400}


def record(new_recorder: Callable[[], EventRecorder], folder: Path) -> tuple[str, str]:
    """The sessions of RIDE in each version. The agent and its good run are left in `folder`, to be rerun."""
    folder.mkdir(exist_ok=True)
    shutil.copyfile(Path(__file__).with_name("help_desk") / AGENT, folder / AGENT)
    runs = {}
    with scripted_model.serving() as model:
        for version in (GOOD, BAD):
            for ride in _OWED:
                with new_recorder() as recorder:
                    runs[ride, version] = recorder
                    _answer(recorder, ride, version, model, folder)
    good, bad = runs[RIDE, GOOD], runs[RIDE, BAD]
    assert good.path
    shutil.copyfile(good.path, folder / RECORDING)
    return good.session_id, bad.session_id


def _answer(recorder: EventRecorder, ride: str, version: str, model: str, folder: Path) -> None:
    title = f"Scripted demo: help desk {version}, ride {ride}"
    recorder.describe(title=title, version=version, metadata={"agent": "help-desk", "cwd": str(folder)})
    # With none of the user's variables, calls can go nowhere but to the scripted model.
    with Proxy(recorder, upstreams=[model], environ={}) as proxy:
        command = [sys.executable, "-I", "-S", AGENT, ride, version]
        done = subprocess.run(command, cwd=folder, env=os.environ | proxy.environment, capture_output=True, text=True)
    record_outcome(recorder, done.returncode)
    recorder.score("right refund", f"Refunded {_OWED[ride]}p for {ride}." in done.stdout)
