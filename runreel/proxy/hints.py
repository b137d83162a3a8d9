"""Why a run may have made no model calls."""

from collections.abc import Sequence
from pathlib import Path

from runreel.proxy.command import ending
from runreel.proxy.server import Proxy


def no_calls_hint(command: Sequence[str], proxy: Proxy, code: int) -> str:
    lines = ["No model call came through the proxy."]
    if passed := list(proxy.scribe.passed):
        lines.append(f"These requests came, and are not of a kind that is recorded: {', '.join(passed)}.")
    if Path(command[0]).name in ("docker", "podman", "sudo", "ssh", "kubectl"):
        return f"{lines[0]} {command[0]} does not pass the proxy's address on. Put `runreel run` inside its command."
    if code:
        # Its own error is the likelier cause, and a list would push that out of sight.
        return " ".join([ending(code), *lines, "If it did call a model, it may have a base URL of its own."])
    lines += [
        "If the program did call a model, it may be that:",
        "- its code or settings name a base URL. Have it read OPENAI_BASE_URL, ANTHROPIC_BASE_URL or "
        "GOOGLE_GEMINI_BASE_URL, and give the real one with --upstream;",
        "- it ran in a container, under sudo, or in a process that was already running, and never saw those variables;",
        "- it uses Bedrock, Vertex AI, a Google login or a WebSocket;",
        "- a script started Codex, opencode or pi. They are pointed here only when they are the command itself.",
    ]
    return "\n".join(lines)
