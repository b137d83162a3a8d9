import pytest

from runreel.recording import faults
from tests.runreel.recording.mock_model import MockModel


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
