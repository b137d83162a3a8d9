"""Which upstream is chosen. These look at values only, and send nothing."""

import json
import sys
from pathlib import Path

import httpx
import pytest

from runreel import EventRecorder
from runreel.errors import InvalidInput
from runreel.proxy.agents import pointed
from runreel.proxy.outbound import proxy_for
from runreel.proxy.server import Proxy
from runreel.proxy.upstreams import recordable
from tests.runreel.proxy.upstream import CLIENT

GATEWAY = "https://gateway.example"


@pytest.fixture
def started(tmp_path):
    proxies = []

    def start(*upstreams, **environ):
        environ = {"HOME": str(tmp_path / "home")} | environ
        proxies.append(Proxy(EventRecorder(), upstreams=upstreams, environ=environ, responder=never).__enter__())
        return proxies[-1]

    def never(call):
        raise AssertionError("nothing is to be sent")

    yield start
    for proxy in proxies:
        proxy.__exit__()


def target(proxy, local, path="", **headers):
    secret, slash, rest = httpx.URL(local).path[1:].partition("/")
    return str(proxy.upstreams.find(secret).target(slash + rest + path, "", headers)).rstrip("/")


def targets(proxy):
    return [target(proxy, url) for name, url in proxy.environment.items() if "PROXY" not in name.upper()]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_the_default_is_the_vendor(started):
    vendors = ["https://api.openai.com/v1", "https://api.anthropic.com", "https://generativelanguage.googleapis.com"]
    assert targets(started(OPENAI_BASE_URL="")) == vendors


def test_the_option_beats_the_variable_which_beats_the_default(started):
    earlier = {"OPENAI_API_BASE": f"{GATEWAY}/old/", "ANTHROPIC_BASE_URL": f"{GATEWAY}/claude"}
    assert targets(started(**earlier))[:3] == [f"{GATEWAY}/old", f"{GATEWAY}/old", f"{GATEWAY}/claude"]
    assert targets(started(f"gemini={GATEWAY}/g", GATEWAY, **earlier)) == [
        *[f"{GATEWAY}/v1"] * 2,
        GATEWAY,
        f"{GATEWAY}/g",
    ]
    assert targets(started(f"{GATEWAY}/api/v1")) == [f"{GATEWAY}/api/v1", f"{GATEWAY}/api", f"{GATEWAY}/api"]


@pytest.mark.parametrize("value", ["gateway.example", "file:///tmp", "http://", "http://x:99999", f"grok={GATEWAY}"])
def test_a_bad_upstream_is_refused(value, started):
    with pytest.raises(InvalidInput, match="--upstream"):
        started(value)


def test_a_dotenv_is_not_overruled_in_silence(started):
    Path(".env").write_bytes(f'\ufeffexport OPENAI_BASE_URL="{GATEWAY}"\r\n'.encode())
    with pytest.raises(InvalidInput, match=r"\.env sets OPENAI_BASE_URL"):
        started()
    assert targets(started(OPENAI_BASE_URL=GATEWAY))[0] == GATEWAY


@pytest.mark.parametrize(
    ("url", "no_proxy", "is_direct"),
    [
        (GATEWAY, "", False),
        (GATEWAY, "way.example", False),
        (GATEWAY, "a, .example", True),
        (GATEWAY, "gateway.example:443", True),
        (GATEWAY, "*", True),
        ("https://192.0.2.7", "::1,192.0.2.0/24", True),
    ],
)
def test_no_proxy(url, no_proxy, is_direct):
    found = proxy_for(httpx.URL(url), {"HTTPS_PROXY": "proxy.example:3128", "NO_PROXY": no_proxy})
    assert found == (None if is_direct else "http://proxy.example:3128")


def test_claude_code_gets_settings_that_beat_its_own(started, tmp_path):
    write("home/.claude/settings.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": f"{GATEWAY}/user"}}))
    write(".claude/settings.local.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": GATEWAY}}))
    proxy = started()
    launch = pointed(["claude", "-p", "Hi", "--settings", '{"model": "opus", "env": {"A": "1"}}'], proxy, tmp_path)
    assert launch.command == ["claude", "--settings", str(tmp_path / "settings.json"), "-p", "Hi"]
    local = launch.environment["ANTHROPIC_BASE_URL"]
    settings = json.loads((tmp_path / "settings.json").read_text())
    assert (settings, target(proxy, local)) == (
        {"model": "opus", "env": {"A": "1", "ANTHROPIC_BASE_URL": local}},
        GATEWAY,
    )


def test_claude_code_keeps_its_tool_search(started, tmp_path):
    assert pointed(["claude"], started(), tmp_path).environment["ENABLE_TOOL_SEARCH"] == "true"


def test_codex_goes_where_its_login_belongs(started, tmp_path):
    proxy = started()
    *program, option, setting, rest = pointed(["npx", "-y", "@openai/codex@latest", "exec"], proxy, tmp_path).command
    name, _, local = setting.partition("=")
    assert (program[-1], option, name, rest) == ("@openai/codex@latest", "-c", "openai_base_url", "exec")
    assert target(proxy, json.loads(local), "/responses") == "https://api.openai.com/v1/responses"
    with_login = target(proxy, json.loads(local), "/responses", **{"chatgpt-account-id": "1"})
    assert with_login == "https://chatgpt.com/backend-api/codex/responses"


@pytest.mark.parametrize("choice", [["-c", "model_provider=mine"], ["--config=x=1", "--profile", "work"]])
def test_codex_keeps_the_users_own_provider(choice, started, tmp_path):
    write("home/.codex/config.toml", f'[model_providers.mine]\nbase_url = "{GATEWAY}/v1"')
    write("home/.codex/work.config.toml", 'model_provider = "mine"')
    proxy = started()
    command = pointed(["codex", "exec", *choice, "Hi"], proxy, tmp_path).command
    [local] = [word.partition("=")[2] for word in command[2:] if word.startswith("model_providers.mine.base_url=")]
    assert target(proxy, json.loads(local)) == f"{GATEWAY}/v1"


def test_gemini_cli_is_told_to_use_its_key_unless_the_user_has_chosen(started, tmp_path):
    proxy = started(GEMINI_API_KEY="fake")
    assert pointed(["gemini"], proxy, tmp_path).environment["GEMINI_CLI_AUTH_OVERRIDE"] == "gemini-api-key"
    write("home/.gemini/settings.json", '// Mine\n{"security": {"auth": {"selectedType": "vertex-ai"}}}')
    assert "GEMINI_CLI_AUTH_OVERRIDE" not in pointed(["gemini"], proxy, tmp_path).environment


def test_opencode_is_asked_for_its_providers(started, tmp_path):
    apis = [("anthropic", "", "anthropic"), ("mine", "", "openai-compatible"), ("aws", "", "amazon-bedrock")]
    apis += [("mixed", f"{GATEWAY}/a", "openai"), ("mixed", f"{GATEWAY}/b", "anthropic")]
    models = [{"providerID": name, "api": {"url": url, "npm": f"@ai-sdk/{package}"}} for name, url, package in apis]
    write("models", "\n".join(f"a/b\n{json.dumps(model, indent=2)}" for model in models))
    write("debug", json.dumps({"provider": {"mine": {"options": {"baseURL": GATEWAY}}}}))
    write("opencode", f"#!{sys.executable}\nimport sys; print(open(sys.argv[1]).read())")
    Path("opencode").chmod(0o700)
    proxy = started(OPENCODE_CONFIG_CONTENT='{"model": "mine/m"}')
    settings = json.loads(pointed(["./opencode", "run"], proxy, tmp_path).environment["OPENCODE_CONFIG_CONTENT"])
    found = {name: target(proxy, each["options"]["baseURL"]) for name, each in settings["provider"].items()}
    assert (settings["model"], found) == ("mine/m", {"anthropic": "https://api.anthropic.com/v1", "mine": GATEWAY})


def test_pi_gets_an_extension_that_asks_for_its_base_url(started, tmp_path):
    proxy = started()
    assert pointed(["pi", "install", "x"], proxy, tmp_path).command == ["pi", "install", "x"]
    _, _, extension, _ = pointed(["pi", "Hi"], proxy, tmp_path).command
    hook = Path(extension).read_text().split('"')[1]
    local = CLIENT.post(hook, json={"api": "openai-responses", "url": f"{GATEWAY}/v1"}).json()["baseUrl"]
    assert target(proxy, local) == f"{GATEWAY}/v1"


def test_an_argument_is_not_taken_for_an_agent(started, tmp_path):
    assert pointed(["python", "sum.py", "pi"], started(), tmp_path).command == ["python", "sum.py", "pi"]


def test_an_upstream_is_recorded_without_what_may_be_a_credential():
    given = ["openai=https://me:hunter2@gateway.example/v1?code=hunter2", "http://127.0.0.1:8099"]
    assert recordable(given) == ["openai=https://gateway.example/v1", "http://127.0.0.1:8099"]
