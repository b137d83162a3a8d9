import pytest

from tests.interop import environments
from tests.interop.catalogue import AGENTS, MODES
from tests.interop.coding.agents import CODING_AGENTS
from tests.interop.runs import run_agent

RUNS = {f"{agent.name}-{mode}": (agent, mode) for agent in AGENTS for mode in MODES}


def pytest_addoption(parser):
    parser.addoption("--install", action="store_true", help="Only install what the chosen checks need.")


def pytest_collection_finish(session):
    """Installing is a step of its own, since the checks run with no network."""
    if session.config.getoption("install", False):
        chosen = [item.callspec.params for item in session.items]
        agents = [RUNS[params["run"]][0] if "run" in params else CODING_AGENTS[params["recorded"]] for params in chosen]
        for folder in sorted({agent.folder for agent in agents}):
            environments.install(folder)
        pytest.exit("installed", returncode=0)


@pytest.fixture(scope="session", params=RUNS)
def run(request, server, tmp_path_factory):
    """One agent's run, in a project of its own, which `api` reads."""
    key = server.new_key("--project", request.param)
    run = run_agent(*RUNS[request.param], server, key, tmp_path_factory.mktemp(request.param))
    with server.client(key) as run.api:
        yield run
