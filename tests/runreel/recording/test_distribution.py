import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.runreel.recording.logs import REPOSITORY, stored

PACKAGING = REPOSITORY / "packaging" / "recorder"
AGENT = """
import importlib.util, runreel
assert importlib.util.find_spec("django") is None and "site-packages" in runreel.__file__
from runreel.recording.browser import looking
assert looking._probe()
runreel.EventRecorder("thin").message("Recorded with no web stack")
"""


def run(*command, **environment):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, env=clean | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build_and_install(source, python):
    if uv := shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv"):
        run(uv, "pip", "install", "--reinstall-package", "runreel-recorder", "--python", python, source)
    else:
        run(python, "-m", "ensurepip")
        run(python, "-m", "pip", "install", source)


@pytest.mark.slow
def test_the_thin_wheel_records_and_pushes_with_no_django(tmp_path, server):
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    programs = tmp_path / "venv" / "bin"
    build_and_install(PACKAGING, programs / "python")
    run(programs / "python", "-c", AGENT)
    run(programs / "runreel", "push", RUNREEL_URL=server.url, RUNREEL_API_KEY=server.key)
    assert [event["content"] for event in stored(server, "thin")] == ["Recorded with no web stack"]
    example = REPOSITORY / "examples" / "refund"
    rerun = ("rerun", example / "runs" / "refund.jsonl", "--", programs / "python", example / "agent.py")
    assert "$35 back" in run(programs / "runreel", *rerun)
    run(programs / "python", "-c", "from runreel.analysis.diffs import changes; assert changes('a', 'b')")
    commands = run(programs / "runreel", "--help")
    assert "\n  push " in commands
    assert "\n  serve " not in commands
    assert "\nthin " in run(
        programs / "runreel", "list", "-q", "thin", RUNREEL_URL=server.url, RUNREEL_API_KEY=server.key
    )
    refused = subprocess.run([programs / "runreel", "mcp"], capture_output=True, text=True)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "needs the `mcp` package" in refused.stderr


def test_both_distributions_ask_for_the_same_versions():
    thin, whole = (tomllib.loads((folder / "pyproject.toml").read_text()) for folder in (PACKAGING, REPOSITORY))
    assert set(thin["project"]["dependencies"]) <= set(whole["project"]["dependencies"])
