"""The numbered tour that the demo prints: a link or a command for each thing to see."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import click
from django.urls import reverse

from replay_project.demo.tickets import AGENT, BAD, BROKEN_TOOL, GOOD, RECORDING, RIDE
from runreel.recording.client import Client, session_path
from runreel.recording.recorder import EventRecorder

PROJECT = "demo"
_GROUPING_SECONDS = 10


class Tour:
    def __init__(self, client: Client, address: str) -> None:
        """`address` is the server's, as a browser reaches it."""
        self._client, self._address = client, address
        self._stops = 0

    def show_live_run(self, recorder: EventRecorder, is_instant: bool) -> None:
        recorder.flush()
        link = self._client.request("PUT", session_path(recorder.session_id, "share"), json={"mode": "shared"})["url"]
        click.echo("\nA tour in one minute. The agents are scripted; their tools, failures and recordings are real.")
        self._stop(
            "Watch an agent fix a bug" + ("" if is_instant else ", live for the next 40 seconds"),
            f"With no login  {link}&replay=1",
            f"As a member    {recorder.url}",
        )
        self._stop("Its overview: the turns, the changed files, and where the time went", f"{link}&overview=1")

    def show_regression(self, good: str, bad: str, folder: Path, login_path: str) -> None:
        """`good` and `bad` are the help desk's two runs of one ticket, and `folder` has its code."""
        group = self._failure_group(bad)
        clip = {"label": "The failed step", "firstStep": 1, "lastStep": 2}
        link = self._client.request("POST", session_path(bad, "links"), json=clip)["url"]
        click.echo(
            f"\nA help desk agent got worse in version {BAD}. To see why, log in as above, or once by this link:"
        )
        click.echo(f"     {self._address}{login_path}")
        dashboard = self._page("admin:index", project=PROJECT, days="7", a=GOOD, b=BAD) + "#versions"
        self._stop("The dashboard sets the two versions and their scores side by side", dashboard)
        self._stop(f"A failure group: one error in several runs, all of version {BAD}", group)
        comparison = self._page("admin:session_compare", a=good, b=bad)
        self._stop("One ticket in both versions, compared from the step where they part", comparison)
        self._stop("A clip for outsiders: two steps, with the rider's e-mail masked in the first", f"{link}&overview=0")
        self._stop(
            "A rerun that needs no key and no model. In another terminal:",
            _typed("cd", str(folder)),
            _typed(*_runreel(), "rerun", RECORDING, "--", sys.executable, AGENT, RIDE, GOOD),
            f"That passes. With {BAD} in place of {GOOD} it fails, and shows what that version broke.",
        )
        click.echo()

    def _failure_group(self, session_id: str) -> str:
        """Upkeep makes it a moment after the failure. Where none runs, the list has to do."""
        deadline = time.monotonic() + _GROUPING_SECONDS
        while time.monotonic() < deadline:
            for group in self._client.request("GET", "/api/failures", params={"tool": BROKEN_TOOL})["groups"]:
                if any(example["externalId"] == session_id for example in group["examples"]):
                    return group["url"]
            time.sleep(0.2)
        return self._page("failures", project=PROJECT)

    def _page(self, name: str, **query: str) -> str:
        return self._address + reverse(name, query=query)

    def _stop(self, title: str, *lines: str) -> None:
        self._stops += 1
        click.secho(f"\n  {self._stops}. {title}", bold=True)
        for line in lines:
            click.echo(f"     {line}")


def _typed(*words: str) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _runreel() -> list[str]:
    """By its whole path, since the other terminal may not have this environment on its PATH."""
    script = shutil.which("runreel", path=Path(sys.executable).parent)
    return [script] if script else [sys.executable, "-m", "runreel"]
