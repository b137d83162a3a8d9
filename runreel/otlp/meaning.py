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
    DROPPED_LOG_ATTRIBUTES = (
        "dropped-log-attributes",
        "The sender dropped attributes of some log records, so messages or tokens may be missing. "
        "Raise OTEL_ATTRIBUTE_COUNT_LIMIT and OTEL_LOGRECORD_ATTRIBUTE_COUNT_LIMIT.",
    )
    UNKNOWN_RECORD = (
        "unknown-record",
        "Some log events are of a kind that Runreel does not know. They are kept as they came, and add nothing to "
        "steps or totals. Show the folded events to see them.",
    )
    NO_CONTENT = (
        "content-not-logged",
        "The sender logged messages without their words. Switch on OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT.",
    )
    CLAUDE_CODE_DETAILS = (
        "claude-code-details",
        "Claude Code left out prompts, replies or the arguments of tools. "
        "Set OTEL_LOG_USER_PROMPTS=1 and OTEL_LOG_TOOL_DETAILS=1 before it starts.",
    )
    CLAUDE_CODE_TELEMETRY = (
        "claude-code-telemetry",
        "Claude Code's telemetry has no results of tools, and cuts long arguments. To see or resume the whole run, "
        "give its log in ~/.claude/projects to `runreel show` or `runreel resume`.",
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
