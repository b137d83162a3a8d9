import gc

import pytest
from hypothesis import settings

from tests.running import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
pytest_plugins = ["tests.people"]


def pytest_collection_finish():
    """As the server does. The collector would otherwise walk every module and test again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for the whole run, with `key` and an `api` client. Use session ids of your own."""
    server = Server(tmp_path_factory.mktemp("server"), RUNREEL_ALERT_ALLOW_PRIVATE="true").start()
    server.key = server.new_key()
    with server.client(server.key) as server.api:
        yield server
    server.kill()
    assert "Traceback" not in server.output


@pytest.fixture
def own_server(tmp_path):
    """Makes servers, not yet started, for a test that stops or configures them."""
    made = []

    def make(**environment):
        made.append(Server(tmp_path / f"server-{len(made)}", **environment))
        return made[-1]

    yield make
    for server in made:
        server.kill()
