"""Reads a tool's span, and takes its arguments and result out of the frameworks' envelopes."""

from runreel.messages import langchain
from runreel.messages.telemetry import decoded
from runreel.otlp.conventions import INPUTS, OUTPUTS, ROLE_NAMES, take
from runreel.otlp.meaning import Flaw, Meaning, Outcome
from runreel.otlp.messages import is_cut_json
from runreel.otlp.spans import Span
from runreel.schema.values import Json, as_dict, as_text

_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_IDS = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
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
    stated = as_text(take(attributes, *_NAMES))
    meaning.name = stated or span.name.removeprefix("execute_tool ") or "tool"
    meaning.is_name_guessed = not stated
    meaning.provider_id = as_text(take(attributes, *_IDS))
    # The input of a handoff's span is the agent that hands over, and nothing that the model said.
    if stated or not span.name.startswith("handoff to "):
        meaning.arguments = _arguments_in(decoded(take(attributes, *_ARGUMENTS)))
    if is_cut_json(meaning.arguments):
        meaning.flaws.append(Flaw.CUT_VALUE)
    if (result := _result_in(decoded(take(attributes, *_RESULTS)), meaning)) is not None:
        meaning.fields["result"] = result
    take(attributes, *ROLE_NAMES)


def _arguments_in(given: Json) -> Json:
    fields = as_dict(given)
    # Decorators record a Python call.
    if fields.get("args", []) == [] and isinstance(fields.get("kwargs"), dict) and "input_str" not in fields:
        return fields["kwargs"]
    return given


def _result_in(given: Json, meaning: Meaning) -> Json:
    """Also notes what an envelope says of the call."""
    if (message := langchain.message_in(given)) and "tool_call_id" in message:
        meaning.provider_id = meaning.provider_id or as_text(message["tool_call_id"])
        if message["is_error"]:
            meaning.outcome = Outcome.FAILED
        return decoded(message["content"])
    # Some write every result as JSON, so that a string has quotes which the model never saw.
    if isinstance(given, str) and given[:1] == given[-1:] == '"' and isinstance(listed := decoded(f"[{given}]"), list):
        return listed[0] if len(listed) == 1 else given
    return given
