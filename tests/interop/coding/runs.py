"""Running a coding agent under `runreel run` or `runreel rerun`."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.interop import environments, sandbox
from tests.interop.coding import task
from tests.interop.coding.agents import CodingAgent
from tests.interop.loopback import serving
from tests.interop.model.scripted import ScriptedModel
from tests.interop.truth import Truth


@dataclass
class Place:
    """A user's home folder, and a checkout of the project."""

    agent: CodingAgent
    home: Path
    project: Path
    model_url: str

    @classmethod
    def made(cls, agent, root, name, model_url):
        place = cls(agent, root / "home", task.lay_out(root / name), model_url)
        for path, text in place.settings.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return place

    @property
    def settings(self):
        return {self.home / name: text for name, text in self.agent.settings(self.model_url).items()}

    def runreel(self, *arguments, **variables):
        programs = [self.agent.programs(environments.install(self.agent.folder)), environments.node_folder()]
        own = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, [*programs, Path(sys.executable).parent, os.defpath])),
            "RUNREEL_LOG_DIR": str(self.home / "logs"),
        }
        command = ["runreel", *map(str, arguments), "--", *self.agent.command]
        done = sandbox.run(command, self.project, self.model_url, own | self.agent.variables | variables)
        done.output = f"{done.stdout[-2000:]}\n{done.stderr[-6000:]}"
        return done


@dataclass
class Recording:
    place: Place
    truth: Truth
    # The calls that offered tools.
    working_calls: list

    @property
    def log(self):
        return self.place.home / "logs/recorded.jsonl"


def record(agent, root, **variables):
    script = task.Script(agent, root / "shop")
    model = ScriptedModel(script)
    with serving(model.answer) as model_url:
        place = Place.made(agent, root, "shop", model_url)
        done = place.runreel("run", "--id", "recorded", **variables)
    assert not model.refusals, model.refusals
    assert "No model call" not in done.stderr, done.output
    assert done.returncode == 0, done.output
    assert not script.left, f"the agent stopped before the task's end\n{done.output}"
    assert task.RIGHT in (place.project / "basket.py").read_text(), done.output
    return Recording(
        place, Truth(model.log, [task.PROMPT]), [exchange for exchange in model.log if exchange.request.tools]
    )
