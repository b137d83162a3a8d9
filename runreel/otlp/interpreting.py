"""Reads one span, by its role."""

import re

from runreel.messages.message import ASSISTANT, USER, Message, Text
from runreel.messages.telemetry import decoded, read_messages
from runreel.otlp.conventions import INPUTS, MODEL_NAMES, OUTPUTS, Role, role_of
from runreel.otlp.meaning import Flaw, Meaning, Outcome
from runreel.otlp.messages import is_cut_json, take_input, take_output
from runreel.otlp.model_spans import read_model
from runreel.otlp.spans import Span
from runreel.otlp.tool_spans import read_tool
from runreel.otlp.usage import take_usage
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, as_text, first_of, present

_CONTENT_EVENTS = ("gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion")
_AGENT_NAMES = (
    "gen_ai.agent.name",
    "agent.name",
    "graph.node.id",
    "gen_ai.agent.id",
    "traceloop.entity.name",
    "ai.telemetry.functionId",
)
# Frameworks raise these to wait for a person, and to pass control on.
_PAUSE = re.compile(
    r"(?:\w+\.)*(?:(?:Graph|Node)Interrupt|ApprovalRequired|CallDeferred|WaitingForEvent|InterruptException)\b"
)
_JUMP = re.compile(r"(?:\w+\.)*ParentCommand\b")
_TRACEBACK = "Traceback (most recent call last):"
# JSON, or Python's repr of an object.
_DATA = re.compile(r"\s*(?:[\[{(<]|\w+[=(])")


def interpret(span: Span) -> Meaning:
    attributes, events = dict(span.attributes), []
    for event in span.events:
        if event["name"] in _CONTENT_EVENTS:
            attributes = event["attributes"] | attributes
        else:
            events.append(event)
    meaning = Meaning(role_of(span.name, attributes), attributes, events)
    meaning.flaws += [flaw for flaw in Flaw if flaw in span.flaws] if span.flaws else []
    if span.dropped_attributes:
        meaning.flaws.append(Flaw.DROPPED_ATTRIBUTES)
        meaning.fields["droppedAttributes"] = span.dropped_attributes
    if span.dropped_events:
        meaning.flaws.append(Flaw.DROPPED_EVENTS)
        meaning.fields["droppedEvents"] = span.dropped_events
    if meaning.role == Role.TOOL:
        read_tool(meaning, span)
    elif meaning.role == Role.MODEL:
        read_model(meaning, span)
    else:
        _read_wrapper(meaning, span)
    _read_outcome(meaning, span)
    return meaning


def _read_outcome(meaning: Meaning, span: Span) -> None:
    attributes = span.attributes
    exception = next((event for event in reversed(meaning.events) if event["name"] == "exception"), None)
    raised: Record = exception["attributes"] if exception else {}
    # A framework that catches a tool's exception may leave the span's status alone.
    was_caught = meaning.role == Role.TOOL and exception is not None and "result" not in meaning.fields
    is_flagged = "error.type" in attributes or attributes.get("langfuse.observation.level") == "ERROR"
    if not (span.failed or was_caught or (is_flagged and meaning.role in (Role.TOOL, Role.MODEL))):
        return
    message, _, trailing = span.status_message.partition(_TRACEBACK)
    kind = as_text(raised.get("exception.type") or attributes.get("error.type"))
    stated = as_text(raised.get("exception.message") or attributes.get("langfuse.observation.status_message"))
    if _JUMP.match(kind) or _JUMP.match(message):
        return
    if _PAUSE.match(kind) or _PAUSE.match(message):
        meaning.outcome = Outcome.PAUSED
        meaning.fields["description"] = _question_in(stated or message) or "Waiting for approval"
        return
    meaning.outcome = Outcome.FAILED
    traceback = as_text(raised.get("exception.stacktrace")) or (trailing and _TRACEBACK + trailing)
    returned = as_str(first_of(meaning.fields.get("result"), "error"))
    error = (message.strip() if message != kind else "") or stated or returned or kind or "The span reported an error."
    meaning.fields |= present(errorMsg=error, traceback=traceback or None)
    if exception:
        rest = {name: value for name, value in raised.items() if name != "exception.stacktrace"}
        meaning.events[meaning.events.index(exception)] = exception | {"attributes": rest}


def _question_in(pause: str) -> str:
    """LangGraph's message is the repr of what it asks."""
    asked = re.search(r"""Interrupt\(value=(['"]?)(.{1,2000}?)\1, (?:id|resumable)=""", pause[:4000], re.DOTALL)
    return asked[2] if asked else pause.strip()


def _read_wrapper(meaning: Meaning, span: Span) -> None:
    """An agent or a chain mostly repeats what its children say, and they may say it better, so its attributes stay."""
    attributes = meaning.attributes
    meaning.name = as_text(first_of(attributes, *_AGENT_NAMES)) or span.name.removesuffix(".run")
    if meaning.role == Role.AGENT:
        meaning.usage = take_usage(dict(attributes))
        meaning.model = as_text(first_of(attributes, *MODEL_NAMES))
        framework = first_of(attributes, "gen_ai.provider.name", "gen_ai.system")
        meaning.is_running_total = "smolagents.max_steps" in attributes or framework == "strands-agents"
    if meaning.role == Role.PLUMBING and attributes.keys().isdisjoint(
        ("gen_ai.input.messages", "gen_ai.output.messages")
    ):
        return
    meaning.inputs = _state_in(first_of(attributes, *INPUTS)) or take_input(dict(attributes), list(meaning.events))
    meaning.outputs = take_output(dict(attributes), list(meaning.events))
    if meaning.role in (Role.AGENT, Role.CHAIN):
        meaning.inputs = meaning.inputs or read_messages(attributes.get("ai.prompt"), USER)
        meaning.inputs = meaning.inputs or _plain_message(first_of(attributes, *INPUTS), USER)
        meaning.outputs = meaning.outputs or _plain_message(first_of(attributes, *OUTPUTS), ASSISTANT)
    if is_cut_json(attributes.get("gen_ai.input.messages")) or is_cut_json(attributes.get("gen_ai.output.messages")):
        meaning.flaws.append(Flaw.CUT_VALUE)


def _state_in(given: Json) -> list[Message]:
    """A graph's messages. OpenInference numbers only the first of them, which in a later turn is an old prompt."""
    listed = as_list(as_dict(decoded(given)).get("messages"))
    return read_messages(listed, USER) if listed == as_records(listed) else []


def _plain_message(value: Json, role: str) -> list[Message]:
    value = decoded(value)
    text = as_str(first_of(value, "task", "question", "query") if role == USER and as_dict(value) else value)
    return [Message(role, [Text(text)])] if text.strip() and not _DATA.match(text) else []
