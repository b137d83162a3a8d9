import pytest

from runreel import EventRecorder
from runreel.proxy.server import Proxy
from tests.runreel.proxy.upstream import Upstream
from tests.runreel.recording.conftest import own_folder_and_no_server, script  # noqa: F401


@pytest.fixture
def upstream():
    with Upstream() as raw:
        yield raw


@pytest.fixture
def proxy_to():
    """Starts a proxy whose every upstream is this mock. Its `log()` is the path of all that has passed."""
    started = []

    def start(mock, environ=None, **options):
        recorder = EventRecorder()
        started.append(proxy := Proxy(recorder, upstreams=[mock.url], environ=environ or {}, **options).__enter__())
        proxy.log = lambda: proxy.flush() or recorder.path
        names = "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"
        proxy.openai, proxy.anthropic, proxy.gemini = (proxy.environment[name] for name in names)
        return proxy

    yield start
    for proxy in started:
        proxy.__exit__()
