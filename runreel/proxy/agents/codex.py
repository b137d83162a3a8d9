"""Codex. It reads no variable for its base URL, and `-c` beats its files."""

import json
import tomllib
from contextlib import suppress
from functools import reduce
from pathlib import Path

from runreel.proxy.agents.launch import Launch, layered, text_in
from runreel.proxy.routes import OPENAI
from runreel.proxy.upstreams import DEFAULTS
from runreel.schema.values import Json, Record, as_dict, as_str

_CHATGPT = "https://chatgpt.com/backend-api/codex"


def point(launch: Launch) -> None:
    upstreams, given = launch.proxy.upstreams, launch.option("-c", "--config")
    config = _config(launch, [value for _, value in given])
    name = as_str(config.get("model_provider"))
    if provider := as_dict(as_dict(config.get("model_providers")).get(name)):
        setting, own = f"model_providers.{name}.base_url", provider.get("base_url")
    else:
        setting, own = "openai_base_url", config.get("openai_base_url")
    url = upstreams.given.get(OPENAI) or as_str(own)
    local = upstreams.local_url(url or DEFAULTS[OPENAI], OPENAI, is_exposed=True, for_login="" if url else _CHATGPT)
    # Beside the user's last, since those after a subcommand take the place of all before it.
    at = given[-1][0].stop if given else 0
    launch.arguments[at:at] = ["-c", f"{setting}={json.dumps(local)}"]


def _config(launch: Launch, overrides: list[str]) -> Record:
    home = launch.settings_folder("CODEX_HOME", ".codex")
    own = [] if "--ignore-user-config" in launch.arguments else [home / "config.toml"]
    config = reduce(layered, (_table(text_in(path)) for path in (Path("/etc/codex/config.toml"), *own)))
    profile = next((value for _, value in launch.option("-p", "--profile")), as_str(config.get("profile")))
    if profile:
        # Older versions keep profiles in the main file.
        config = layered(config, as_dict(as_dict(config.get("profiles")).get(profile)))
        config = layered(config, _table(text_in(home / f"{profile}.config.toml")))
    for override in overrides:
        path, _, text = override.partition("=")
        value: Json = _table(f"value = {text}").get("value", text.strip().strip("\"'"))
        for step in reversed(path.strip().split(".")):
            value = {step: value}
        config = layered(config, value)
    return config


def _table(text: str) -> Record:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text)
    return {}
