"""Pointing the coding agents that the variables do not reach at the proxy, with no change to the user's files."""

import re
from collections.abc import Sequence
from pathlib import Path

from runreel.proxy.agents import claude_code, codex, gemini_cli, opencode, pi
from runreel.proxy.agents.launch import Launch
from runreel.proxy.server import Proxy

__all__ = ["Launch", "pointed"]

# By the names of the command and of its npm package.
_AGENTS = {
    **dict.fromkeys(("claude", "claude-code"), claude_code.point),
    "codex": codex.point,
    **dict.fromkeys(("gemini", "gemini-cli"), gemini_cli.point),
    **dict.fromkeys(("opencode", "opencode-ai"), opencode.point),
    **dict.fromkeys(("pi", "pi-coding-agent"), pi.point),
}
_LAUNCHERS = ("npx", "bunx", "pnpx", "pnpm", "npm", "yarn", "bun", "env", "timeout", "nice", "nohup", "time")
_OF_A_LAUNCHER = re.compile(r"-.*|\w+=.*|[0-9.]+[smhd]?|exec|dlx|x", re.DOTALL)


def pointed(command: Sequence[str], proxy: Proxy, folder: Path) -> Launch:
    own = (
        at for at, word in enumerate(command) if not (_name_of(word) in _LAUNCHERS or _OF_A_LAUNCHER.fullmatch(word))
    )
    at = next(own, 0)
    launch = Launch(list(command[: at + 1]), list(command[at + 1 :]), proxy.environ | proxy.environment, proxy, folder)
    if point := _AGENTS.get(_name_of(command[at])):
        point(launch)
    return launch


def _name_of(word: str) -> str:
    return re.sub(r"(@.*|\.exe|\.cmd)$", "", Path(word).name.lower())
