"""Reads a model call's span: what was sent, what came back, and what it used."""

import json
import re

from runreel.messages.message import ASSISTANT, SYSTEM, USER, Message, Text
from runreel.messages.telemetry import decoded, read_messages
from runreel.otlp.conventions import GOOGLE_ADK, INPUTS, MODEL_NAMES, OUTPUTS, take
from runreel.otlp.meaning import Flaw, Meaning
from runreel.otlp.messages import NUMBERED_INPUTS, is_cut_json, take_input, take_output
from runreel.otlp.spans import Span
from runreel.otlp.tool_spans import unwrapped_result
from runreel.otlp.usage import take_usage
from runreel.schema.values import Json, Record, as_dict, as_list, as_str, as_text, first_of, present

_LISTED_INPUTS = ("gen_ai.input.messages", "gen_ai.prompt", "ai.prompt.messages", "gcp.vertex.agent.llm_request")
_LISTED_OUTPUTS = (
    "gen_ai.output.messages",
    "gen_ai.completion",
    "ai.response.toolCalls",
    "gcp.vertex.agent.llm_response",
)
_PROVIDERS = ("gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system", "ai.model.provider")
_CACHED_IN_REPR = re.compile(r"\bcached_tokens=([0-9]{1,12})\b")
_SETTINGS = ("gen_ai.request.", "ai.settings.")
# In a request, or in a reply that repeats it, these are not the model's parameters.
_NOT_PARAMETERS = {
    *("model", "model_name", "messages", "input", "contents", "system", "instructions", "system_instruction"),
    *("tools", "functions", "id", "created_at", "_type"),
    *("http_options", "headers", "extra_headers", "default_headers", "api_key", "base_url", "include_usage"),
}


def read_model(meaning: Meaning, span: Span) -> None:
    attributes = meaning.attributes
    cut = [
        as_str(value)
        for name in (*_LISTED_INPUTS, *_LISTED_OUTPUTS, *INPUTS, *OUTPUTS)
        if is_cut_json(value := attributes.get(name))
    ]
    request, response = (_whole(first_of(attributes, *names)) for names in (INPUTS, OUTPUTS))
    if len(as_list(response)) == 1 and first_of(response[0], "object") == "response":
        response = response[0]
    # smolagents has the provider's own figures only in the repr of its reply.
    if cached := _CACHED_IN_REPR.search(as_str(first_of(response, "raw")).rpartition("usage=")[2]):
        attributes.setdefault("gen_ai.usage.cache_read.input_tokens", int(cached[1]))
    google_response = decoded(attributes.get("gcp.vertex.agent.llm_response"))
    meaning.usage = take_usage(attributes, response or google_response)
    meaning.model = as_text(take(attributes, *MODEL_NAMES) or first_of(response, "model") or first_of(request, "model"))
    meaning.provider_id = as_text(take(attributes, "gen_ai.response.id", "ai.response.id") or first_of(response, "id"))
    if attributes.get("gen_ai.operation.name") == "chat":
        del attributes["gen_ai.operation.name"]
    is_whole = _read_input(meaning, span, request, {len(value) for value in cut})
    meaning.outputs = take_output(attributes, meaning.events)
    if response is not None and (span.dropped_attributes or not meaning.outputs):
        meaning.outputs = read_messages(response, ASSISTANT) or meaning.outputs
    _add_words_beside_calls(meaning.outputs, as_str(first_of(response, "thought")))
    if span.scope == GOOGLE_ADK and "anthropic" in map(attributes.get, _PROVIDERS):
        _unwrap_results(meaning.inputs)
    if cut:
        meaning.flaws.append(Flaw.CUT_VALUE)
    settings = _take_settings(attributes, as_dict(request))
    meaning.fields |= present(
        provider=as_str(take(attributes, *_PROVIDERS)) or None,
        tools=_take_tools(attributes, settings) or None,
        parameters={
            name: value for name, value in settings.items() if name not in _NOT_PARAMETERS and value is not None
        }
        or None,
        inputCut=None if is_whole and Flaw.NO_CONTENT not in meaning.flaws else True,
    )
    if "tools" in meaning.fields and (restated := as_dict(decoded(attributes.get("model_request_parameters")))):
        # Pydantic AI lists the tools a second time, in every call.
        attributes["model_request_parameters"] = {k: v for k, v in restated.items() if k != "function_tools" and v}
    # The raw request and reply say the same again, and the request grows with the history.
    if meaning.inputs:
        take(attributes, *INPUTS)
    if meaning.outputs:
        take(attributes, *OUTPUTS)


def _add_words_beside_calls(outputs: list[Message], words: str) -> None:
    """AutoGen calls them a thought, and has them in the raw reply only."""
    if words and outputs and not (outputs[0].text or outputs[0].thinking):
        outputs[0].parts.insert(0, Text(words))


def _unwrap_results(inputs: list[Message]) -> None:
    """Google ADK records results in Gemini's form, and sends them to Anthropic as text."""
    for result in (result for message in inputs for result in message.results):
        content = unwrapped_result(result.content)
        result.content = content if isinstance(content, str) else json.dumps(content)


def _whole(value: Json) -> Json:
    return None if is_cut_json(value) else decoded(value)


def _read_input(meaning: Meaning, span: Span, request: Json, cut_lengths: set[int]) -> bool:
    """Says whether the input is whole, as far as can be told. `cut_lengths` are of the values that are broken JSON."""
    attributes = meaning.attributes
    is_numbered = any(name.startswith(NUMBERED_INPUTS) for name in attributes)
    at_limit = (name for name, value in attributes.items() if isinstance(value, str) and len(value) in cut_lengths)
    is_cut = bool(cut_lengths) and any(
        name.startswith((*NUMBERED_INPUTS, *_LISTED_INPUTS, "gen_ai.system_")) for name in at_limit
    )
    was_in_events = any(event["name"].endswith(".message") for event in meaning.events)
    meaning.inputs = take_input(attributes, meaning.events)
    may_lack_messages = (is_numbered and span.dropped_attributes) or (was_in_events and span.dropped_events)
    if (may_lack_messages or not meaning.inputs) and (sent := _sent_in(request, meaning.inputs)):
        meaning.inputs = sent
        return True
    if may_lack_messages and next(reversed(span.attributes)).startswith(NUMBERED_INPUTS):
        # The limit was reached among the messages, so the last of these is an old one and no prompt.
        meaning.inputs.append(Message(ASSISTANT, []))
    return not (is_cut or may_lack_messages or (cut_lengths and not meaning.inputs))


def _sent_in(request: Json, numbered: list[Message]) -> list[Message]:
    """The raw request's messages, if it has them in a form that can be read."""
    sent = read_messages(request, USER)
    if numbered and not set(_roles(numbered)) - {SYSTEM} <= set(_roles(sent)):
        return []
    has_system = SYSTEM in _roles(sent)
    return sent and [*(message for message in numbered[:1] if message.role == SYSTEM and not has_system), *sent]


def _roles(messages: list[Message]) -> list[str]:
    return [message.role for message in messages]


def _take_settings(attributes: Record, request: Record) -> Record:
    settings = dict(request) if "model" in request else {}
    google_request = as_dict(attributes.get("gcp.vertex.agent.llm_request"))
    settings |= as_dict(google_request.pop("config", None))
    for name in ("llm.invocation_parameters", "langfuse.observation.model.parameters"):
        if isinstance(given := decoded(attributes.get(name)), dict):
            settings |= given
            del attributes[name]
    for name in [name for name in attributes if name.startswith(_SETTINGS)]:
        settings[name.split(".", 2)[2]] = attributes.pop(name)
    return settings


def _take_tools(attributes: Record, settings: Record) -> list[Json]:
    for name in ("gen_ai.tool.definitions", "ai.prompt.tools"):
        if name in attributes and (listed := as_list(decoded(attributes[name]))):
            del attributes[name]
            return list(map(decoded, listed))
    numbered = [name for name in attributes if name.startswith("llm.tools.") and name.endswith(".tool.json_schema")]
    listed = [decoded(attributes.pop(name)) for name in sorted(numbered, key=lambda name: (len(name), name))]
    return max(listed, as_list(first_of(settings, "tools", "functions")), key=len)
