"""A command about to be run, and what pointing its agent at the proxy takes."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runreel.proxy.server import Proxy
from runreel.schema.values import Record, as_dict


@dataclass
class Launch:
    # Up to the agent's name, as in `npx -y @openai/codex`.
    program: list[str]
    arguments: list[str]
    environment: dict[str, str]
    proxy: Proxy
    # Only this user can read it, and it lasts as long as the command.
    folder: Path

    @property
    def command(self) -> list[str]:
        return [*self.program, *self.arguments]

    def settings_folder(self, variable: str, default: str) -> Path:
        """`default` is below the home folder."""
        environ = self.proxy.environ
        return Path(environ.get(variable) or Path(environ.get("HOME") or Path.home(), default))

    def option(self, *names: str) -> list[tuple[range, str]]:
        """Each use of it: its places among the arguments, and its value."""
        options = self.arguments[: self.arguments.index("--")] if "--" in self.arguments else self.arguments
        found = []
        for at, argument in enumerate(options):
            name, equals, value = argument.partition("=")
            if argument in names and options[at + 1 :]:
                found.append((range(at, at + 2), options[at + 1]))
            elif equals and name in names:
                found.append((range(at, at + 1), value))
        return found


def text_in(path: Path) -> str:
    """Empty if it cannot be read: the agent will say so itself, if that matters."""
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def object_in(text: str) -> Record:
    with suppress(ValueError, RecursionError):
        return as_dict(json.loads(text))
    return {}


def layered(under: Record, over: Record) -> Record:
    both = (name for name in over if isinstance(under.get(name), dict) and isinstance(over[name], dict))
    return under | over | {name: layered(under[name], over[name]) for name in both}
