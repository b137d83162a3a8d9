"""A recorded model call, as a rerun needs it."""

from dataclasses import dataclass, field
from enum import Enum, auto

from runreel.analysis.calls import Call
from runreel.messages.message import ASSISTANT, Message
from runreel.rerun.requests import Asked
from runreel.schema.events import Position
from runreel.schema.values import Json


class Source(Enum):
    """How much of a call was recorded."""

    # The request and the provider's own reply.
    TRAFFIC = auto()
    # The messages that were sent, and the reply's words and calls.
    MESSAGES = auto()
    # Only the run's prompts, words and steps.
    STEPS = auto()


@dataclass(eq=False)
class RecordedCall:
    seq: int
    # Where its reply began, or where it did itself if it has none.
    replied: Position
    asked: Asked
    source: Source
    reply: Message = field(default_factory=lambda: Message(ASSISTANT, []))
    api: str = ""
    model: str = ""
    # The provider's own reply.
    body: Json = None
    # Its tokens and cost, if the run has them.
    figures: Call | None = None
    # The HTTP status and the message of a call that failed.
    failure: tuple[int, str] | None = None
    # Why its reply is never served, as the end of a sentence.
    flaw: str = ""
    # Whether a rerun need not make it: it failed, it was given up, or clients make it only now and then.
    is_optional: bool = False
    # Whether the client hung up before the end of its reply.
    is_cut_short: bool = False
    # Whether it is no part of a conversation, so that the same request may come any number of times.
    is_lookup: bool = False
    call_id: str = ""
    # From 1.
    number: int = 0

    def __str__(self) -> str:
        return f"call {self.number} (seq {self.seq})"
