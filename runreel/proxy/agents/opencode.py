"""opencode. It is asked where its providers are, and given settings that are merged over its own."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from runreel.errors import InvalidInput, RunreelError
from runreel.proxy.agents.launch import Launch, layered, object_in, text_in
from runreel.proxy.routes import ANTHROPIC, GEMINI, OPENAI
from runreel.schema.values import Record, as_dict, as_str

_CONTENT = "OPENCODE_CONFIG_CONTENT"
# The packages that have a default address, each with the version that its base URL ends in.
_PACKAGES = {
    "@ai-sdk/openai": (OPENAI, ""),
    "@ai-sdk/anthropic": (ANTHROPIC, "/v1"),
    "@ai-sdk/google": (GEMINI, "/v1beta"),
}
_LISTED_MODEL = re.compile(r"^\{$.*?^\}$", re.MULTILINE | re.DOTALL)
_PATIENCE_SECONDS = 120


def point(launch: Launch) -> None:
    theirs = object_in(content := launch.environment.get(_CONTENT, "").strip() or "{}")
    if not theirs and "".join(content.split()) != "{}":
        raise InvalidInput(f"{_CONTENT} must be plain JSON, since Runreel adds to it.")
    config = _answer(launch, "debug", "config")
    configured = as_dict(object_in(config[config.find("{") :]).get("provider"))
    apis: dict[str, list[Record]] = defaultdict(list)
    for model in map(object_in, _LISTED_MODEL.findall(_answer(launch, "models", "--verbose"))):
        apis[as_str(model.get("providerID"))].append(as_dict(model.get("api")))
    providers = {}
    for name, listed in apis.items():
        own = as_str(as_dict(as_dict(configured.get(name)).get("options")).get("baseURL"))
        # One base URL serves all of a provider's models, so they must agree on it.
        found = {_upstream(launch, name, own, api) for api in listed}
        if len({url for url, _ in found}) == 1 and (upstream := min(found))[0].startswith("http"):
            providers[name] = {"options": {"baseURL": launch.proxy.upstreams.local_url(*upstream)}}
    launch.environment[_CONTENT] = json.dumps(layered(theirs, {"provider": providers}))


def _upstream(launch: Launch, provider: str, own: str, api: Record) -> tuple[str, str]:
    """Its URL, which is empty if that is not known, and its vendor."""
    upstreams, package = launch.proxy.upstreams, as_str(api.get("npm"))
    vendor, version = _PACKAGES.get(package, (OPENAI, ""))
    url = own or as_str(api.get("url"))
    is_overruled = vendor in upstreams.given and (own or package == f"@ai-sdk/{provider}")
    if is_overruled or (not url and package in _PACKAGES):
        url = upstreams.url_of(vendor).rstrip("/").removesuffix(version) + version
    return re.sub(r"\$\{(\w+)\}", lambda name: launch.proxy.environ.get(name[1], "unset"), url), vendor


def _answer(launch: Launch, *arguments: str) -> str:
    # Into a file: it can exit before a pipe has taken all its output.
    with (path := Path(launch.folder, "answer")).open("wb") as output:
        try:
            done = subprocess.run(
                [*launch.program, *arguments],
                env=launch.proxy.environ,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                timeout=_PATIENCE_SECONDS,
            )
            problem = done.returncode and (done.stderr.decode(errors="replace").strip()[-500:] or "it failed")
        except subprocess.TimeoutExpired:
            problem = f"no answer in {_PATIENCE_SECONDS} seconds"
    if problem:
        raise RunreelError(f"`opencode {' '.join(arguments)}` did not say where its providers are: {problem}")
    return text_in(path)
