import re
import signal
import sys

import pytest

from tests.services import programs
from tests.services.cluster import Cluster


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


@pytest.fixture(scope="module", params=["direct", pytest.param("bus", marks=pytest.mark.slow)])
def cluster(request, tmp_path_factory, postgres, redis, s3):
    cluster = Cluster(tmp_path_factory.mktemp(request.param), postgres, redis, s3, has_bus=request.param == "bus")
    try:
        cluster.mend()
        cluster.key = cluster.servers[0].new_key()
        with cluster.servers[1].client(cluster.key) as cluster.api:
            yield cluster
        for worker in cluster.workers:
            worker.process.terminate()
        assert {worker.process.wait(30) for worker in cluster.workers} <= {0, -signal.SIGKILL}
    finally:
        cluster.kill()
    for each in cluster.processes:
        assert not re.search(rf"output \d|Keep going|{re.escape(cluster.key[-20:])}", each.output)
