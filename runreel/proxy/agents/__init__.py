"""Pointing the coding agents that do not follow the variables at the proxy, with no change to the user's files."""

from pathlib import Path

from runreel.proxy.agents.launch import Launch
from runreel.proxy.server import Proxy

__all__ = ["Launch", "pointed"]


def pointed(launch: Launch, proxy: Proxy, folder: Path) -> Launch:
    return launch
