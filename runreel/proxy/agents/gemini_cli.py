"""Gemini CLI. It follows the variable, but with no way to sign in saved, it then refuses to start."""

import re
from pathlib import Path

from runreel.proxy.agents.launch import Launch, text_in

_KEY = "GEMINI_API_KEY"
_OTHER_WAYS = ("GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI")
# Its settings may have comments, so they are not parsed.
_SAVED = re.compile(r'^(?:(?!//).)*"selectedType"\s*:\s*"\w', re.MULTILINE)


def point(launch: Launch) -> None:
    home, environment = launch.settings_folder("GEMINI_CLI_HOME", ""), launch.environment
    dotenvs = (Path(".gemini/.env"), Path(".env"), home / ".gemini/.env", home / ".env")
    for path in dotenvs:
        launch.proxy.check_dotenv(path, "gemini")
    has_key = environment.get(_KEY) or any(_KEY in text_in(path) for path in dotenvs)
    is_chosen = _SAVED.search(text_in(home / ".gemini/settings.json"))
    if has_key and not is_chosen and not any(environment.get(name) == "true" for name in _OTHER_WAYS):
        environment.setdefault("GEMINI_CLI_AUTH_OVERRIDE", "gemini-api-key")
