"""Reads a tool's span, and takes its arguments and result out of the frameworks' envelopes."""

import re

from runreel.messages import langchain
from runreel.messages.telemetry import decoded
from runreel.otlp.conventions import GOOGLE_ADK, INPUTS, OUTPUTS, ROLE_NAMES, take
from runreel.otlp.meaning import Flaw, Meaning, Outcome
from runreel.otlp.messages import is_cut_json
from runreel.otlp.spans import Span
from runreel.schema.values import Json, Record, as_dict, as_str, as_text, first_of

_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_IDS = (
    "gen_ai.tool.call.id",
    "tool_call.id",
    "tool.id",
    "ai.toolCall.id",
    "traceloop.association.properties.lc_tool_call_id",
)
# The repr of an object that the framework passes to a tool beside the model's arguments.
_INJECTED = re.compile(r"<[\w.]+ object at 0x[0-9a-fA-F]+>")
_BLOCK_KINDS = {"type", "block_type"}
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments"),
    *("ai.toolCall.args", "ai.toolCall.input", *INPUTS),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response"),
    *("ai.toolCall.result", "ai.toolCall.output", *OUTPUTS),
)


def read_tool(meaning: Meaning, span: Span) -> None:
    attributes = meaning.attributes
    _lift_events(meaning)
    stated = as_text(take(attributes, *_NAMES))
    meaning.name = stated or span.name.removeprefix("execute_tool ") or "tool"
    meaning.is_name_guessed = not stated
    meaning.provider_id = as_text(take(attributes, *_IDS))
    # The input of a handoff's span is the agent that hands over, and nothing that the model said.
    if stated or not span.name.startswith("handoff to "):
        meaning.arguments = _arguments_in(_take_repeated(attributes, _ARGUMENTS))
    if is_cut_json(meaning.arguments):
        meaning.flaws.append(Flaw.CUT_VALUE)
    result = _result_in(_take_repeated(attributes, _RESULTS), meaning)
    if (result := unwrapped_result(result) if span.scope == GOOGLE_ADK else result) is not None:
        meaning.fields["result"] = result
    if attributes.get("gen_ai.tool.status") == "error":
        meaning.outcome = Outcome.FAILED
    take(attributes, *ROLE_NAMES)


def unwrapped_result(given: Json) -> Json:
    """Gemini takes only objects, so Google ADK wraps any other result."""
    return given["result"] if as_dict(given).keys() == {"result"} else given


def _lift_events(meaning: Meaning) -> None:
    """Strands puts a tool's arguments and result in span events, as if they were a model's messages."""
    for event in list(meaning.events):
        fields = event["attributes"]
        if event["name"] == "gen_ai.tool.message" and "content" in fields:
            meaning.attributes.setdefault(_ARGUMENTS[0], fields["content"])
        elif event["name"] == "gen_ai.choice" and "message" in fields:
            meaning.attributes.setdefault(_RESULTS[0], _plain(decoded(fields["message"])))
        else:
            continue
        meaning.events.remove(event)


def _plain(blocks: Json) -> Json:
    """The words, if that is all that they hold."""
    are_words = isinstance(blocks, list) and all(as_dict(block).keys() - _BLOCK_KINDS == {"text"} for block in blocks)
    return "\n".join(as_text(block["text"]) for block in blocks) if are_words else blocks


def _take_repeated(attributes: Record, names: tuple[str, ...]) -> Json:
    """The first that is there. Some instrumentations write it under two names."""
    value = take(attributes, *names)
    for name in [name for name in names if name in attributes and attributes[name] == value]:
        del attributes[name]
    return decoded(value)


def _arguments_in(given: Json) -> Json:
    fields = as_dict(given)
    # OpenLLMetry records all that LangChain's callback was given.
    if {"input_str", "kwargs"} <= fields.keys():
        return first_of(fields, "inputs", "input_str")
    # Decorators record a Python call.
    if fields.get("args", []) == [] and isinstance(fields.get("kwargs"), dict):
        return {name: value for name, value in fields["kwargs"].items() if not _INJECTED.fullmatch(as_str(value))}
    return given


def _result_in(given: Json, meaning: Meaning) -> Json:
    """Also notes what an envelope says of the call."""
    fields = as_dict(given)
    if fields.keys() == {"output", "kwargs"}:
        given = fields["output"]
    # LlamaIndex's ToolOutput
    if {"tool_name", "raw_input", "raw_output"} <= fields.keys():
        if fields.get("is_error") is True:
            meaning.outcome = Outcome.FAILED
        return decoded(_plain(first_of(fields, "blocks", "content", "raw_output")))
    if (message := langchain.message_in(given)) and "tool_call_id" in message:
        meaning.provider_id = meaning.provider_id or as_text(message["tool_call_id"])
        if message["is_error"]:
            meaning.outcome = Outcome.FAILED
        return decoded(message["content"])
    # Some write every result as JSON, so that a string has quotes which the model never saw.
    if isinstance(given, str) and given[:1] == given[-1:] == '"' and isinstance(listed := decoded(f"[{given}]"), list):
        return listed[0] if len(listed) == 1 else given
    return given
