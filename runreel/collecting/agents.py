"""Where the known agents keep their logs on this machine."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from runreel.collecting.sources import Source

_LINES = ("*.jsonl", "*.jsonl.zst", "*.jsonl.gz")
_AIDER_HISTORY = ".aider.chat.history.md"
_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_REMOTE_EDITORS = (".vscode-server", ".vscode-server-insiders", ".cursor-server")
_EXTENSIONS = {"Cline": "saoudrizwan.claude-dev", "Roo Code": "rooveterinaryinc.roo-cline"}
_TASK_FILES = ("*/ui_messages.json", "*/api_conversation_history.json")


def known_sources() -> list[Source]:
    """Whether they exist or not, since an agent may first run later."""
    sources = (Source(each.path.resolve(), each.agent, each.patterns, each.is_flat) for each in _sources(Path.home()))
    return list(dict.fromkeys(sources))


def _sources(home: Path) -> Iterator[Source]:
    yield Source(_set("CLAUDE_CONFIG_DIR", home / ".claude") / "projects", "Claude Code", _LINES)
    for folder in ("sessions", "archived_sessions"):
        yield Source(_set("CODEX_HOME", home / ".codex") / folder, "Codex CLI", _LINES)
    gemini = _set("GEMINI_CLI_HOME", home) / ".gemini" / "tmp"
    yield Source(gemini, "Gemini CLI", ("*/chats/*.jsonl", "*/chats/*.json"))
    # opencode follows the XDG convention on every system.
    opencode = _set("XDG_DATA_HOME", home / ".local" / "share") / "opencode"
    if database := os.environ.get("OPENCODE_DB"):
        yield Source(opencode / database, "opencode")
    else:
        yield Source(opencode, "opencode", ("opencode*.db",), is_flat=True)
    pi = _set("PI_CODING_AGENT_DIR", home / ".pi" / "agent")
    yield Source(_set("PI_CODING_AGENT_SESSION_DIR", pi / "sessions"), "pi", _LINES)
    copilot = _set("COPILOT_HOME", home / ".copilot")
    yield Source(copilot / "session-state", "Copilot CLI", ("*/events.jsonl",))
    yield Source(home / ".cursor" / "projects", "Cursor", ("*/agent-transcripts/*.jsonl",))
    cline = _set("CLINE_DATA_DIR", _set("CLINE_DIR", home / ".cline") / "data")
    yield Source(_set("CLINE_SESSION_DATA_DIR", cline / "sessions"), "Cline", ("*.messages.json",))
    yield Source(cline / "tasks", "Cline", _TASK_FILES)
    for editor in _editors(home):
        for agent, extension in _EXTENSIONS.items():
            yield Source(editor / "User" / "globalStorage" / extension / "tasks", agent, _TASK_FILES)
    openhands = _set("OPENHANDS_PERSISTENCE_DIR", home / ".openhands")
    yield Source(_set("OPENHANDS_CONVERSATIONS_DIR", openhands / "conversations"), "OpenHands", ("*/event-*.json",))
    yield Source(openhands / "sessions", "OpenHands", ("*/events/*.json",))
    # Aider writes into each repository, and has no list of them.
    if (aider := _set("AIDER_CHAT_HISTORY_FILE", Path(_AIDER_HISTORY))).is_file():
        yield Source(aider, "Aider")


def _editors(home: Path) -> list[Path]:
    usual = {"darwin": home / "Library" / "Application Support", "win32": _set("APPDATA", home / "AppData" / "Roaming")}
    settings = usual.get(sys.platform) or _set("XDG_CONFIG_HOME", home / ".config")
    return [*(settings / name for name in _EDITORS), *(home / name / "data" for name in _REMOTE_EDITORS)]


def _set(variable: str, default: Path) -> Path:
    return Path(value).expanduser() if (value := os.environ.get(variable, "").strip()) else default
