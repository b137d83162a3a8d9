"""Running someone else's program with nothing of this machine's: no variable, no home folder, no real key."""

import os
import subprocess

QUIET = {
    "AGNO_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LANGSMITH_TRACING": "false",
    "NO_UPDATE_NOTIFIER": "1",
}


def run(command, workplace, model_url, variables):
    """`workplace` is its folder and its home, and its providers are the model at `model_url`."""
    clean = {
        "HOME": str(workplace),
        "PATH": os.defpath,
        "OPENAI_API_KEY": "fake",
        "OPENAI_BASE_URL": f"{model_url}/v1",
        "ANTHROPIC_API_KEY": "fake",
        "ANTHROPIC_BASE_URL": model_url,
        "GOOGLE_GEMINI_BASE_URL": model_url,
    }
    return subprocess.run(
        command,
        cwd=workplace,
        env=clean | QUIET | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=150,
    )
