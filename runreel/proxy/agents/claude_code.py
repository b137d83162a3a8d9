"""Claude Code. The `env` of its settings beats the environment, and `--settings` beats its files."""

import json
from pathlib import Path

from runreel.errors import InvalidInput
from runreel.proxy.agents.launch import Launch, layered, object_in, text_in
from runreel.proxy.routes import ANTHROPIC
from runreel.proxy.upstreams import DEFAULTS
from runreel.schema.values import Record, as_dict, as_str

_BASE_URL, _TOOL_SEARCH = "ANTHROPIC_BASE_URL", "ENABLE_TOOL_SEARCH"


def point(launch: Launch) -> None:
    upstreams, given = launch.proxy.upstreams, _take_given_settings(launch)
    files = {
        "user": launch.settings_folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json",
        "project": Path(".claude/settings.json"),
        "local": Path(".claude/settings.local.json"),
    }
    sources = next((value.split(",") for _, value in reversed(launch.option("--setting-sources"))), files)
    theirs: Record = {}
    for settings in [*(object_in(text_in(path)) for name, path in files.items() if name in sources), given]:
        theirs |= as_dict(settings.get("env"))
    url = upstreams.given.get(ANTHROPIC) or as_str(theirs.get(_BASE_URL)) or upstreams.url_of(ANTHROPIC)
    ours = {_BASE_URL: upstreams.local_url(url, ANTHROPIC)}
    # It turns this off for any base URL but Anthropic's own.
    if url.rstrip("/") == DEFAULTS[ANTHROPIC] and _TOOL_SEARCH not in theirs | launch.environment:
        ours[_TOOL_SEARCH] = "true"
    launch.environment |= ours
    (path := launch.folder / "settings.json").write_text(json.dumps(layered(given, {"env": ours})))
    launch.arguments[:0] = ["--settings", str(path)]


def _take_given_settings(launch: Launch) -> Record:
    """Only one `--settings` counts, so the user's goes into ours."""
    if not (uses := launch.option("--settings")):
        return {}
    for places, _ in reversed(uses):
        del launch.arguments[places.start : places.stop]
    value = uses[-1][1]
    text = value if value.lstrip().startswith("{") else text_in(Path(value))
    if not (settings := object_in(text)) and "".join(text.split()) != "{}":
        raise InvalidInput("Claude Code's --settings is neither a JSON object nor a file that holds one.")
    return settings
