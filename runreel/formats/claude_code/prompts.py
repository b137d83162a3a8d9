"""Tells what a person typed into Claude Code from what was added to their message."""

import re
from typing import NamedTuple

from runreel.schema.events import Sender

INTERRUPTED = "[Request interrupted"
_COMMAND_PART = re.compile(r"<command-(name|args)>(.*?)</command-\1>", re.DOTALL)
_REMINDER, _REMINDER_END = "<system-reminder>", "</system-reminder>"
_NOT_TYPED = (
    "<local-command-",
    _REMINDER,
    "<task-notification>",
    "<bash-stdout>",
    "<ide_",
    INTERRUPTED,
    "This session is being continued from a previous conversation",
)


class Prompt(NamedTuple):
    context: str
    text: str
    sender: Sender
    # Whether it is sure to be sent to the model. A slash command or a shell command may not be.
    starts_turn: bool


def read_prompt(texts: list[str], is_injected: bool) -> Prompt:
    pieces = texts if is_injected else [piece for text in texts for piece in _split_after_reminders(text)]
    typed = [piece for piece in pieces if not is_injected and not piece.lstrip().startswith(_NOT_TYPED)]
    context, text = "\n\n".join(piece for piece in pieces if piece not in typed), "\n\n".join(typed)
    if not text.lstrip().startswith("<command-"):
        return Prompt(context, text, "user", bool(text) and not text.startswith("<bash-input>"))
    command = dict(_COMMAND_PART.findall(text))
    text = f"{command.get('name', '')} {command.get('args', '')}".strip() or text
    return Prompt(context, text, "user" if command.get("args", "").strip() else "system", False)


def _split_after_reminders(text: str) -> list[str]:
    if not text.lstrip().startswith(_REMINDER):
        return [text]
    reminders, end, rest = text.rpartition(_REMINDER_END)
    return [reminders + end, rest.strip()] if end and rest.strip() else [text]
