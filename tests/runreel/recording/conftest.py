import pytest

from runreel import EventRecorder
from runreel.recording import faults
from tests.runreel.recording.mock_model import MockModel
from tests.runreel.recording.scripted import ScriptedModel


@pytest.fixture(autouse=True)
def own_folder_and_no_server(tmp_path, monkeypatch):
    for name in ("RUNREEL_URL", "RUNREEL_API_KEY", "RUNREEL_LOG_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(faults, "_warned_about", set())


@pytest.fixture(scope="session")
def model():
    with MockModel() as mock:
        yield mock


@pytest.fixture
def script():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def recorder(caplog):
    yield EventRecorder()
    assert [record.message for record in caplog.get_records("call") if record.name == "runreel"] == []
