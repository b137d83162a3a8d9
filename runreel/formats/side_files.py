"""What agents keep beside their logs. These hold no run of their own, so they are passed over without being named."""

import fnmatch
import re
from pathlib import Path

_PATTERNS = (
    # Claude Code
    *("*.meta.json", "*/sessions-index.json", "*/workflows/*/journal.jsonl", "*/tool-results/*", "*/memory/*.md"),
    # OpenHands
    *("*/base_state.json", "*/.eventlog.lock"),
    # Gemini CLI
    *("*/.gemini/tmp/*/logs.json", "*/.project_root", "*/.gemini/tmp/*/shell_history", "*/.gemini/*/tool-outputs/*"),
    # Copilot CLI
    *(f"*/session-state/*/{name}" for name in ("workspace.yaml", "plan.md", "checkpoints/*", "vscode.metadata.json")),
    # Cline and Roo Code
    *(f"*/tasks/*/{name}.json" for name in ("task_metadata", "history_item", "context_history")),
    # SQLite, and file managers
    *("*.db-wal", "*.db-shm", "*/.DS_Store", "*/Thumbs.db"),
)
_SIDE_FILE = re.compile("|".join(map(fnmatch.translate, _PATTERNS)))


def is_side_file(path: Path) -> bool:
    # Cline's manifest of a session.
    if path.name == f"{path.parent.name}.json" and path.with_suffix(".messages.json").exists():
        return True
    return bool(_SIDE_FILE.match(f"/{path.as_posix()}"))
