"""What a span means under the GenAI, OpenInference and OpenLLMetry conventions."""

import re

import msgspec
from xxhash import xxh3_64_hexdigest

from runreel.messages.message import ASSISTANT, USER, Message, Text
from runreel.messages.telemetry import decoded, read_messages
from runreel.messages.usage import Usage
from runreel.otlp.messages import take_input, take_output
from runreel.otlp.spans import Span
from runreel.otlp.usage import take_usage
from runreel.schema.events import MAX_NAME_LENGTH
from runreel.schema.values import Json, Record, as_dict, as_str, as_text, clean_text, first_of

MODEL, TOOL, AGENT, CHAIN, RETRIEVAL, PLUMBING = "model", "tool", "agent", "chain", "retrieval", "plumbing"
# On the resource of our own exports, which must not be added to the session that they came from.
EXPORT_MARK = "runreel.export"

_ROLE_NAMES = ("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind", "llm.request.type")
_ROLES = {
    **dict.fromkeys(("llm", "chat", "completion", "text_completion", "generate_content"), MODEL),
    **dict.fromkeys(("embedding", "embeddings"), MODEL),
    **dict.fromkeys(("tool", "execute_tool"), TOOL),
    **dict.fromkeys(("agent", "invoke_agent"), AGENT),
    **dict.fromkeys(("chain", "workflow", "invoke_workflow"), CHAIN),
    **dict.fromkeys(("retriever", "retrieval"), RETRIEVAL),
    "create_agent": PLUMBING,
}
_SESSION_NAMES = ("gen_ai.conversation.id", "session.id", "traceloop.association.properties.session_id")
_MODEL_NAMES = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "embedding.model_name")
_INPUTS = ("input.value", "traceloop.entity.input")
_OUTPUTS = ("output.value", "traceloop.entity.output")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments", *_INPUTS)
_RESULTS = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response", *_OUTPUTS)
_CONTENT_EVENTS = ("gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion")
# JSON, or Python's repr of an object.
_DATA = re.compile(r"\s*(?:[\[{(<]|\w+[=(])")


class Meaning(msgspec.Struct):
    role: str
    # Of the model, tool or agent.
    name: str = ""
    # The provider's id for the tool call or the model's reply.
    provider_id: str = ""
    usage: Usage = {}
    inputs: list[Message] = []
    outputs: list[Message] = []
    arguments: Json = None
    result: Json = None
    error: str | None = None
    # Whether its input may hold results of tool calls that have no span.
    may_hide_tools: bool = False
    # What was not understood.
    attributes: Record = {}
    events: list[Record] = []


def digest(*parts: object) -> str:
    return xxh3_64_hexdigest("\0".join(map(str, parts)).encode(errors="replace"))[:12]


def session_named_by(span: Span) -> str:
    named = first_of(span.attributes, *_SESSION_NAMES) or first_of(span.resource, *_SESSION_NAMES)
    if named is None:
        return ""
    name = clean_text(as_text(named)).strip()
    if name and span.resource.get(EXPORT_MARK):
        name += ".otlp"
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[:100]}-{digest(name)}"


def interpret(span: Span) -> Meaning:
    attributes, events = dict(span.attributes), []
    for event in span.events:
        if event["name"] in _CONTENT_EVENTS:
            attributes = event["attributes"] | attributes
        else:
            events.append(event)
    meaning = Meaning(_role_of(attributes), attributes=attributes, events=events, error=_error_of(span))
    if meaning.role == TOOL:
        _read_tool(meaning, span)
    elif meaning.role == MODEL:
        _read_model(meaning)
        meaning.may_hide_tools = not span.resource.get(EXPORT_MARK)
    else:
        _read_wrapper(meaning, span)
    return meaning


def _role_of(attributes: Record) -> str:
    for name in _ROLE_NAMES:
        if name in attributes and (role := _ROLES.get(as_str(attributes[name]).lower())):
            # Google ADK adds a summary span after tools that ran in parallel.
            return PLUMBING if attributes.get("gen_ai.tool.name") == "(merged tools)" else role
    if "gen_ai.tool.name" in attributes:
        return TOOL
    return PLUMBING if attributes.keys().isdisjoint(_MODEL_NAMES) and not take_usage(dict(attributes)) else MODEL


def _error_of(span: Span) -> str | None:
    if not span.failed:
        return None
    raised: Record = next((event["attributes"] for event in span.events if event["name"] == "exception"), {})
    stated = first_of(raised, "exception.message", "exception.type") or span.attributes.get("error.type")
    return span.status_message or as_text(stated) or "The span reported an error."


def _take(attributes: Record, *names: str) -> Json:
    for name in names:
        if attributes.get(name) is not None:
            return attributes.pop(name)
    return None


def _read_tool(meaning: Meaning, span: Span) -> None:
    attributes = meaning.attributes
    name = as_text(_take(attributes, "gen_ai.tool.name", "tool.name", "traceloop.entity.name"))
    meaning.name = name or span.name.removeprefix("execute_tool ") or "tool"
    meaning.provider_id = as_text(_take(attributes, "gen_ai.tool.call.id", "tool_call.id", "tool.id"))
    meaning.arguments = decoded(_take(attributes, *_ARGUMENTS))
    meaning.result = decoded(_take(attributes, *_RESULTS))
    # Decorators record a Python call.
    if as_dict(meaning.arguments).get("args") == [] and meaning.arguments.keys() == {"args", "kwargs"}:
        meaning.arguments = meaning.arguments["kwargs"]
    _take(attributes, *_ROLE_NAMES)


def _read_model(meaning: Meaning) -> None:
    attributes = meaning.attributes
    meaning.name = as_text(_take(attributes, *_MODEL_NAMES))
    meaning.provider_id = as_text(_take(attributes, "gen_ai.response.id"))
    meaning.usage = take_usage(attributes)
    if attributes.get("gen_ai.operation.name") == "chat":
        del attributes["gen_ai.operation.name"]
    meaning.inputs = take_input(attributes, meaning.events) or read_messages(attributes.get("input.value"), USER)
    meaning.outputs = take_output(attributes, meaning.events) or read_messages(
        attributes.get("output.value"), ASSISTANT
    )
    # The raw request and reply say the same again, and the request grows with the history.
    if meaning.inputs:
        _take(attributes, "input.value")
    if meaning.outputs:
        _take(attributes, "output.value")


def _read_wrapper(meaning: Meaning, span: Span) -> None:
    """An agent or a chain mostly repeats what its children say, and they may say it better, so its output stays."""
    attributes = meaning.attributes
    names = ("gen_ai.agent.name", "agent.name", "gen_ai.agent.id", "traceloop.entity.name")
    meaning.name = as_text(first_of(attributes, *names)) or span.name
    if meaning.role == AGENT:
        meaning.usage = take_usage(dict(attributes))
    if meaning.role != PLUMBING or "gen_ai.input.messages" in attributes or "gen_ai.output.messages" in attributes:
        meaning.inputs = take_input(dict(attributes), list(meaning.events))
        meaning.outputs = take_output(dict(attributes), list(meaning.events))
    if meaning.role in (AGENT, CHAIN):
        meaning.inputs = meaning.inputs or _plain_message(first_of(attributes, *_INPUTS), USER)
        meaning.outputs = meaning.outputs or _plain_message(first_of(attributes, *_OUTPUTS), ASSISTANT)


def _plain_message(value: Json, role: str) -> list[Message]:
    value = decoded(value)
    text = as_str(first_of(value, "task", "question", "query") if role == USER and as_dict(value) else value)
    return [Message(role, [Text(text)])] if text.strip() and not _DATA.match(text) else []
