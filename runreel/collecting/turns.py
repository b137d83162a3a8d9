"""When a followed run counts as finished. Most agents write nothing when a turn ends."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import cast

from runreel.analysis.outcomes import run_status_of, status_of
from runreel.formats.reader import Item
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, RawEvent
from runreel.schema.statuses import OPEN
from runreel.schema.values import as_number, as_text, first_of

# An answer is often followed at once by a call.
AFTER_ANSWER_SECONDS = 3
# Less than a server takes by default to call a run stale.
AFTER_SILENCE_SECONDS = 600


@dataclass
class Turn:
    """How one session stands at the end of one log."""

    is_answered: bool = False
    # The log has said that a turn began, so it will say when it ends.
    is_declared: bool = False
    # False for a subagent's own log.
    is_main: bool = False
    open_calls: set[str] = field(default_factory=set)
    time: float = 0

    @property
    def patience(self) -> float:
        """The seconds of silence after which it is over. A call that never ends leaves the run to go stale."""
        if self.open_calls:
            return math.inf
        return AFTER_ANSWER_SECONDS if self.is_answered and not self.is_declared else AFTER_SILENCE_SECONDS

    def take(self, event: RawEvent) -> None:
        if event.get("type") == EventType.RETRACTION:
            return
        self.time = max(self.time, (as_number(event.get("timestamp")) or 0) / 1000)
        is_main = not first_of(event, "agentId", "parentActionId")
        kind = event.get("type")
        if (event.get("folded") and kind != EventType.STATUS_UPDATE) or (self.is_main and not is_main):
            return
        self.is_main = is_main
        if kind == EventType.STATUS_UPDATE and (status := run_status_of(cast(EventData, event))):
            self.is_declared = status == "running"
            if not self.is_declared:
                self.is_answered, self.open_calls = True, set()
        elif kind == EventType.CHAT:
            self.is_answered = event.get("sender") != "user"
            if event.get("sender") != "system":
                self.open_calls.clear()
        elif kind == EventType.TOOL_USED:
            self.is_answered = False
            is_open = status_of(cast(EventData, event)) in OPEN
            (self.open_calls.add if is_open else self.open_calls.discard)(as_text(event.get("actionId")))
        elif kind == EventType.EXPLANATION:
            self.is_answered = False


def noting_turns(items: Iterable[Item], turns: dict[str, Turn]) -> Iterator[Item]:
    for item in items:
        if isinstance(item, dict):
            name = as_text(item.get("sessionId"))
            (turns.get(name) or turns.setdefault(name, Turn())).take(item)
        yield item
