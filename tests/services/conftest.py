import sys

import pytest

from tests.services import programs


@pytest.fixture(scope="module", autouse=True)
def cached_bytecode(tmp_path_factory):
    """These tests start dozens of processes, which are much slower to start where bytecode may not be written."""
    with pytest.MonkeyPatch.context() as patch:
        if sys.dont_write_bytecode:
            patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
            patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))
        yield


@pytest.fixture(scope="session")
def postgres():
    with programs.Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def redis():
    with programs.Redis() as running:
        yield running


@pytest.fixture(scope="session")
def s3():
    with programs.S3() as running:
        yield running
