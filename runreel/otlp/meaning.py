"""What one span says, read with no knowledge of the others."""

from enum import StrEnum

import msgspec

from runreel.messages.message import Message
from runreel.messages.usage import Usage
from runreel.otlp.conventions import Role
from runreel.schema.values import Json, Record


class Outcome(StrEnum):
    DONE = "success"
    FAILED = "error"
    PAUSED = "waiting"


class Flaw(StrEnum):
    """Something that the sender left out. A row is its warning's code and text."""

    text: str

    def __new__(cls, code: str, text: str) -> "Flaw":
        flaw = str.__new__(cls, code)
        flaw._value_, flaw.text = code, text
        return flaw

    DROPPED_ATTRIBUTES = (
        "dropped-attributes",
        "The sender dropped attributes of some spans, so messages, replies or tokens may be missing. "
        "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT, to 4096 or more, before the tracer provider is made.",
    )
    DROPPED_EVENTS = (
        "dropped-span-events",
        "The sender dropped events of some spans, so messages may be missing. "
        "Raise OTEL_SPAN_EVENT_COUNT_LIMIT before the tracer provider is made.",
    )
    CUT_VALUE = (
        "cut-attributes",
        "The sender cut long attributes short, so some messages or results are incomplete. "
        "Raise or unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT.",
    )
    SHARED_USAGE = (
        "shared-usage",
        "Several model calls reported no tokens, so their agent's total is counted on the last of them. "
        "Have streamed calls report usage, as with OpenAI's stream_options.include_usage.",
    )


class Meaning(msgspec.Struct):
    role: Role
    # What was not understood.
    attributes: Record
    events: list[Record]
    # Of the tool or agent.
    name: str = ""
    # Whether that is only the span's own name.
    is_name_guessed: bool = False
    # The provider's id for the tool call or the model's reply.
    provider_id: str = ""
    outcome: Outcome = Outcome.DONE
    flaws: list[Flaw] = []
    model: str = ""
    usage: Usage = {}
    # Whether that also holds the agent's earlier turns.
    is_running_total: bool = False
    inputs: list[Message] = []
    outputs: list[Message] = []
    arguments: Json = None
    # For the span's own event.
    fields: Record = {}
