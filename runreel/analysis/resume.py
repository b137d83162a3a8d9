"""The messages from which a model can carry on, in OpenAI's or Anthropic's form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from runreel.analysis.conversation import Conversation
from runreel.analysis.pairing import Placement
from runreel.analysis.turns import NO_RESULT, AnsweredCall, Turn, messages_of
from runreel.errors import InvalidInput
from runreel.messages import anthropic, openai_chat
from runreel.messages.message import ASSISTANT, SYSTEM, USER, Message, Text
from runreel.schema.events import EventData
from runreel.schema.values import Record

FORMATS = ("openai", "anthropic")
CONTINUE = "Continue from here."
_NO_TASK = "(The task was not recorded.)"
_NOT_ALLOWED = re.compile(r"[^a-zA-Z0-9_-]")
_LONGEST_ID = 40
_GAPS = {
    "unanswered": "Calls with no result, each closed with a note",
    "arguments": "Calls whose arguments were not recorded",
    "result": "Calls whose result was not recorded",
    "retried": "Other calls of the same reply that are left out too, and may be made again",
    "media": "Messages and results whose images or files are left out",
    "cut": "Messages and results that are cut short",
    "hidden": "Steps whose content this link hides",
}


@dataclass
class Resumption:
    messages: list[Record]
    warnings: list[str]
    # Anthropic takes the system prompt beside the messages. In OpenAI's form it is the first of them.
    system: str | None = None


def resume(
    entries: Iterable[tuple[EventData, Placement]],
    format: str = "openai",
    closing: str | None = None,
    retry: bool = False,
) -> Resumption:
    """`entries` are a run's events in replay order, up to the cut. `closing` is a last message from the user.

    With `retry`, the model's last reply and its calls are left out, so that it takes that step again.
    """
    if format not in FORMATS:
        raise InvalidInput(f"`format` must be one of {', '.join(FORMATS)}.")
    conversation = Conversation(entries)
    turns = conversation.turns
    if retry and turns and turns[-1].role == ASSISTANT:
        conversation.gaps["retried"] = max(0, len(turns.pop().calls) - 1)
    conversation.gaps["unanswered"] = sum(call.result.startswith(NO_RESULT) for turn in turns for call in turn.calls)
    warnings = [f"{_GAPS[gap]}: {count}." for gap, count in conversation.gaps.items() if count]
    if masks := conversation.masks:
        warnings.append(f"Masked in these messages: {', '.join(f'{count} {kind}' for kind, count in masks.items())}.")
    if not turns or turns[0].role != USER:
        turns.insert(0, Turn(USER, _NO_TASK))
        warnings.append("The task was not recorded before this point, so a note stands in for it.")
    if closing:
        turns.append(Turn(USER, closing))
    _make_names_acceptable([call for turn in turns for call in turn.calls])
    messages = [message for turn in turns for message in messages_of(turn)]
    if format == "anthropic":
        return Resumption(anthropic.write_messages(messages), warnings, conversation.system or None)
    return Resumption(openai_chat.write_messages([Message(SYSTEM, [Text(conversation.system)]), *messages]), warnings)


def _make_names_acceptable(calls: list[AnsweredCall]) -> None:
    """Recorded ids are kept where both APIs would take them, but logs reuse ids and leave them out."""
    used: set[str] = set()
    for number, call in enumerate(calls, 1):
        if not 0 < len(call.id) <= _LONGEST_ID or _NOT_ALLOWED.search(call.id):
            call.id = f"call_{number}"
        while call.id in used:
            call.id = f"call_{number}"
            number += len(calls)
        used.add(call.id)
        call.name = _NOT_ALLOWED.sub("_", call.name)[:64] or "tool"
