"""What a program has lately recorded itself, so that a wrapped client does not record it a second time."""

import itertools
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from runreel.messages.content import text_of
from runreel.schema.event_types import EventType
from runreel.schema.values import Record, as_text, first_of

_STEPS_REMEMBERED = 1000
_MESSAGES_REMEMBERED = 64
_TYPES = frozenset(("run_started", "tool_call", "tool_result", EventType.CHAT, EventType.TOOL_USED))


class Note(NamedTuple):
    order: int
    # The call that started its subagent; "" for the main agent.
    agent: str
    # A user's words, or a tool's name.
    text: str
    call_id: str = ""


class Narration:
    def __init__(self) -> None:
        self.messages: deque[Note] = deque(maxlen=_MESSAGES_REMEMBERED)
        self.steps: deque[Note] = deque(maxlen=_STEPS_REMEMBERED)
        self._count = itertools.count(1)

    def now(self) -> int:
        """Comes after the `order` of every note so far."""
        return next(self._count)

    def note(self, record: Record) -> None:
        # The last two mark what a wrapped client wrote.
        if (kind := record["type"]) not in _TYPES or "callId" in record or "fromModelInput" in record:
            return
        if record.get("unseen") is True:
            return
        agent = as_text(record.get("parentActionId"))
        if kind == "run_started" or (kind == EventType.CHAT and record.get("sender") == "user"):
            self.messages.append(Note(self.now(), agent, text_of(first_of(record, "task", "content")).strip()))
        elif kind != EventType.CHAT:
            call_id = as_text(first_of(record, "call_id", "actionId"))
            self.steps.append(Note(self.now(), agent, as_text(record.get("tool")), call_id))

    def forget(self, note: Note) -> None:
        # Another thread may have done so.
        with suppress(ValueError, IndexError):
            self.messages.remove(note)
