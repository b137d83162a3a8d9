"""Each framework's own environment, made from its lock file and kept until that changes.

python -m tests.interop.environments [FRAMEWORK ...] writes the lock files again.
"""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.interop.catalogue import FRAMEWORKS
from tests.interop.coding.agents import CODING_AGENTS

CACHE = Path(__file__).parents[2] / ".venv/interop"
COMMON = FRAMEWORKS / "common"
# uv, since pip would take minutes to make them all.
UV = [sys.executable, "-m", "uv", "--quiet"]
NODE_VERSION = "22.22.3"


@cache
def node_folder():
    """Vercel AI 7 needs Node.js 22, which building Runreel does not."""
    node = Path(shutil.which("node"))
    if int(subprocess.check_output([node, "-p", "parseInt(process.versions.node)"])) >= 22:
        return node.parent
    place = CACHE / f"node-{NODE_VERSION}"
    if not (place / "bin/node").exists():
        assert shutil.which("micromamba"), "Put Node.js 22 or later on PATH, or micromamba to install it."
        options = ["--yes", "--quiet", "--prefix", place, "--channel", "conda-forge"]
        subprocess.run(["micromamba", "create", *options, f"nodejs={NODE_VERSION}"], check=True)
    return place / "bin"


def npm(folder, *arguments):
    variables = os.environ | {"PATH": f"{node_folder()}{os.pathsep}{os.environ['PATH']}"}
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
    subprocess.run(["npm", *arguments, *options], cwd=folder, env=variables, check=True)


def uses_node(folder):
    return (folder / "package.json").exists()


def install(folder):
    place = CACHE / folder.name
    locked = (folder / ("package-lock.json" if uses_node(folder) else "requirements.txt")).read_text()
    installed = place / "installed"
    if installed.exists() and installed.read_text() == locked:
        return place
    shutil.rmtree(place, ignore_errors=True)
    if uses_node(folder):
        place.mkdir(parents=True)
        for manifest in folder.glob("package*.json"):
            shutil.copy(manifest, place)
        npm(place, "ci")
    else:
        subprocess.run([*UV, "venv", "--python", sys.executable, place], check=True)
        subprocess.run([*UV, "pip", "sync", "--python", place, folder / "requirements.txt"], check=True)
    installed.write_text(locked)
    return place


def prepare(folder, workplace):
    """Copies the agent to `workplace`, and returns the command that runs it there."""
    place = install(folder)
    for source in COMMON, folder:
        shutil.copytree(source, workplace, dirs_exist_ok=True)
    if uses_node(folder):
        (workplace / "node_modules").symlink_to(place / "node_modules")
        return [node_folder() / "node", "agent.js"]
    return [place / "bin/python", "agent.py"]


def lock(folder):
    """Neither kind of file names a registry, so each machine installs from its own."""
    if uses_node(folder):
        npm(folder, "install", "--package-lock-only", "--omit-lockfile-registry-resolved")
    else:
        options = ["--universal", "--python-version=3.11", "--no-header", "--no-annotate", "-o", "requirements.txt"]
        sources = [COMMON / "requirements.in", "requirements.in"]
        subprocess.run([*UV, "pip", "compile", *options, *sources], cwd=folder, check=True)


if __name__ == "__main__":
    folders = {folder.name: folder for folder in sorted(set(FRAMEWORKS.iterdir()) - {COMMON})}
    folders |= {name: agent.folder for name, agent in CODING_AGENTS.items()}
    for name in sys.argv[1:] or folders:
        lock(folders[name])
