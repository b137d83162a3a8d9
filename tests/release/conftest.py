import gzip
import json
import os
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.running import Server

RELEASES = sorted(Path(__file__).parent.glob("version_*"))
# A data folder holds an SQLite database. On PostgreSQL, restoring runs the same migrations over the old rows.
WAYS = (
    ["restored"]
    if os.environ.get("TEST_DATABASE_URL")
    else ["upgraded", pytest.param("restored", marks=pytest.mark.slow)]
)


class Release:
    """A folder that `make_fixtures.py` made."""

    def __init__(self, folder):
        self.folder = folder
        self.expected = json.loads(self.read("expected.json"))
        self.keys = self.expected["keys"]

    def read(self, name):
        data = (self.folder / name).read_bytes()
        return gzip.decompress(data) if name.endswith(".gz") else data


@pytest.fixture(scope="session", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return Release(request.param)


def serving(server):
    try:
        yield server.start()
    finally:
        server.kill()
    assert "Traceback" not in server.output


@pytest.fixture(scope="session")
def restored(release, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("restored"))
    server.run("restore", release.folder / "backup.zip")
    yield from serving(server)


@pytest.fixture(scope="session")
def upgraded(release, tmp_path_factory):
    """The release's own data folder. Unlike a restored one, it keeps the word index that the release made."""
    server = Server(tmp_path_factory.mktemp("upgraded"), DATABASE_URL="")
    with ZipFile(release.folder / "data_folder.zip") as archive:
        archive.extractall(server.folder / "data")
    yield from serving(server)


@pytest.fixture(params=WAYS)
def installation(request, release):
    """Today's server on a release's data. Tests share it, so each changes only sessions that no other reads."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def owner(installation, release):
    with installation.client(release.keys["owner"]) as client:
        yield client


@pytest.fixture
def any_installation(request, release):
    return request.getfixturevalue(WAYS[0])


@pytest.fixture
def empty_project(any_installation, release):
    with any_installation.client(release.keys["empty"]) as client:
        yield client
        for session in client.get("/api/sessions").json()["sessions"]:
            client.delete(f"/api/session/{session['id']}").raise_for_status()
