"""A model call's parameters, from any provider's spelling into the fields of each API's request."""

import re
from typing import NamedTuple

from runreel.schema.values import Json, Record, as_dict, as_list, as_str, first_of, present

OPENAI, RESPONSES, ANTHROPIC, GEMINI = "openai", "responses", "anthropic", "gemini"
SYSTEM_FIELDS = ("system", "instructions", "system_instruction")
# With one of these, the provider holds the conversation's earlier messages, and the request has only the new ones.
CONTINUING_FIELDS = ("previous_response_id", "previous_interaction_id", "conversation")
# They are given back in another place, or say how a reply travels and not what it is.
_ELSEWHERE = {*SYSTEM_FIELDS, *CONTINUING_FIELDS, "model", "model_name", "messages", "input", "contents", "tools"}
_ELSEWHERE |= {"stream", "streaming", "stream_options", "background", "_type", "tool_choice", "tool_config"}
_ELSEWHERE |= {"max_retries", "timeout"}
_NESTS = ("config", "generation_config", "inference_config")
_CAPITAL = re.compile(r"(?<=[a-z])([A-Z])")
_LONGEST_REPLY = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_SYNONYMS = (_LONGEST_REPLY, ("stop", "stop_sequences"))
_TAKEN = {
    OPENAI: """temperature top_p max_completion_tokens max_tokens stop seed n frequency_penalty presence_penalty
        logit_bias logprobs top_logprobs parallel_tool_calls reasoning_effort response_format verbosity modalities audio
        prediction web_search_options store user safety_identifier prompt_cache_key prompt_cache_retention""",
    RESPONSES: """temperature top_p max_output_tokens top_logprobs parallel_tool_calls max_tool_calls reasoning text
        include truncation prompt store user safety_identifier prompt_cache_key prompt_cache_retention""",
    ANTHROPIC: "temperature top_p top_k max_tokens stop_sequences thinking output_config container mcp_servers",
    GEMINI: """temperature top_p top_k max_output_tokens stop_sequences seed candidate_count frequency_penalty
        presence_penalty thinking_config response_mime_type response_schema response_json_schema response_modalities
        media_resolution speech_config safety_settings cached_content""",
}
_BESIDE_GEMINIS_CONFIG = ("safety_settings", "cached_content")
_MODES = {"auto": "auto", "none": "none", "any": "required", "required": "required"}


class ToolChoice(NamedTuple):
    # `auto`, `none` or `required`; "" if it is not given.
    mode: str = ""
    # The one tool that must be called.
    name: str = ""


def read_parameters(given: Json) -> Record:
    """On one level, and in snake case."""
    fields = {_CAPITAL.sub(r"_\1", name).lower(): value for name, value in present(**as_dict(given)).items()}
    for nest in _NESTS:
        fields = read_parameters(fields.pop(nest, None)) | fields if nest in fields else fields
    return fields


def continues_at_provider(fields: Record) -> bool:
    """Whether the provider holds the earlier messages."""
    return bool(first_of(fields, *CONTINUING_FIELDS) or first_of(fields.get("thread"), "previous_message_id"))


def tool_choice_in(fields: Record) -> ToolChoice:
    """`fields` are from `read_parameters`."""
    config = read_parameters(read_parameters(fields.get("tool_config")).get("function_calling_config"))
    choice = fields.get("tool_choice")
    allowed = as_list(config.get("allowed_function_names"))
    named = first_of(as_dict(choice).get("function") or choice, "name", "toolName")
    if name := as_str(allowed[0] if len(allowed) == 1 else named):
        return ToolChoice("required", name)
    return ToolChoice(_MODES.get(as_str(config.get("mode") or first_of(choice, "type") or choice).lower(), ""))


def write_parameters(given: Json, form: str, has_tools: bool) -> tuple[Record, list[str]]:
    """Fields for the body of a request in this form, and the names of those that it has no place for."""
    fields, taken = read_parameters(given), _TAKEN[form].split()
    if form == RESPONSES and "reasoning_effort" in fields:
        fields["reasoning"] = {"effort": fields.pop("reasoning_effort")}
    elif form == OPENAI and as_dict(fields.get("reasoning")).keys() == {"effort"}:
        fields["reasoning_effort"] = fields.pop("reasoning")["effort"]
    written, left_out = {}, []
    for name, value in fields.items():
        synonyms = next((names for names in _SYNONYMS if name in names), ())
        if name in taken:
            written[name] = value
        elif own := next((each for each in taken if each in synonyms), ""):
            written[own] = [value] if isinstance(value, str) else value
        elif name not in _ELSEWHERE and value not in ({}, []):
            left_out.append(name)
    if form == GEMINI:
        beside = {name: written.pop(name) for name in _BESIDE_GEMINIS_CONFIG if name in written}
        written = _in_camel_case(beside | present(generation_config=_in_camel_case(written) or None))
    if not has_tools:
        # The APIs refuse these in a request with no tools.
        written.pop("parallel_tool_calls", None)
    elif (choice := tool_choice_in(fields)).mode:
        written |= _write_choice(choice, form)
    return written, sorted(left_out)


def _write_choice(choice: ToolChoice, form: str) -> Record:
    mode, name = choice
    if form == GEMINI:
        config = present(mode=mode.replace("required", "any").upper(), allowedFunctionNames=[name] if name else None)
        return {"toolConfig": {"functionCallingConfig": config}}
    if form == ANTHROPIC:
        return {"tool_choice": {"type": "tool", "name": name} if name else {"type": mode.replace("required", "any")}}
    named = {"name": name} if form == RESPONSES else {"function": {"name": name}}
    return {"tool_choice": {"type": "function", **named} if name else mode}


def _in_camel_case(fields: Record) -> Record:
    return {re.sub("_(.)", lambda match: match[1].upper(), name): value for name, value in fields.items()}
