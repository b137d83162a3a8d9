import pytest

from runreel.proxy.upstreams import VARIABLES
from tests.runreel.recording.scripted import ScriptedModel
from tests.runreel.rerun.runs import Runs


@pytest.fixture
def script():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(autouse=True)
def own_folder_and_scripted_model(tmp_path, monkeypatch, script):
    for name in ("RUNREEL_URL", "RUNREEL_API_KEY", "OPENAI_API_KEY", *(n for each in VARIABLES.values() for n in each)):
        monkeypatch.delenv(name, raising=False)
    for vendor, names in VARIABLES.items():
        monkeypatch.setenv(names[0], script.url + "/v1" * (vendor == "openai"))
    monkeypatch.setenv("RUNREEL_LOG_DIR", str(tmp_path / "logs"))
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "first")


@pytest.fixture
def runs(script):
    return Runs(script)
