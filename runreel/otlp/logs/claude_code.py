"""Claude Code's telemetry: https://code.claude.com/docs/en/monitoring-usage#events"""

from runreel.messages.message import ASSISTANT, USER
from runreel.messages.telemetry import decoded
from runreel.otlp.conventions import LOG_RECORDS_MARK, digest, take
from runreel.otlp.logs.kept import conversation_of, kept
from runreel.otlp.logs.records import LogRecord
from runreel.otlp.meaning import Flaw
from runreel.otlp.spans import SPAN_ID_DIGITS, TRACE_ID_DIGITS, Span
from runreel.schema.values import Json, Record, as_count, as_dict, as_str, as_text, present

_PREFIX, _SCOPE = "claude_code.", "com.anthropic.claude_code"
_REDACTED = "<REDACTED>"
# The `query_source` of the conversation itself. Others are subagents, titles and summaries.
_MAIN_SOURCES = ("repl_main_thread", "sdk")
# How the names begin of the events that are no part of the conversation.
_BOOKKEEPING = (
    *("api_refusal", "api_request_body", "api_response_body", "api_retries_exhausted", "at_mention", "auth"),
    *("compaction", "feedback_survey", "hook_", "internal_error", "mcp_server_connection", "permission_mode_changed"),
    *("plugin_", "skill_activated", "tool_decision"),
)


def event_named_by(record: LogRecord) -> str:
    """Without its prefix; "" unless the record is Claude Code's. It puts the whole name in the body."""
    for name in (record.name, as_str(record.body)):
        if name.startswith(_PREFIX) and " " not in name:
            return name.removeprefix(_PREFIX)
    return record.name if record.scope.startswith(_SCOPE) else ""


def span_of(record: LogRecord, event: str) -> Span:
    """Each prompt begins a trace, whatever trace Claude Code was started in, since that can last for many."""
    attributes, links = record.attributes, []
    if record.trace_id:
        links.append({"traceId": record.trace_id, "spanId": record.span_id})
    conversation = conversation_of(record)
    turn = attributes.get("prompt.id") or (record.id if conversation and event == "user_prompt" else "")
    if conversation or not record.trace_id:
        record.trace_id, record.span_id = digest(conversation, turn).zfill(TRACE_ID_DIGITS), ""
    record.name = _PREFIX + event
    span = _read(record, event)
    span.links = links
    return span


def _read(record: LogRecord, event: str) -> Span:
    attributes = record.attributes
    if event == "user_prompt":
        return _words(record, "prompt", USER, "gen_ai.input.messages")
    if event == "assistant_response":
        is_main = as_str(attributes.get("query_source", _MAIN_SOURCES[0])).startswith(_MAIN_SOURCES)
        return _words(record, "response", ASSISTANT, "gen_ai.output.messages") if is_main else kept(record)
    if event in ("api_request", "api_error"):
        return _model_call(record, has_failed=event == "api_error")
    # With no id, it could not be told from the result that those versions give a refusal too.
    is_refusal = event == "tool_decision" and attributes.get("decision") == "reject" and "tool_use_id" in attributes
    if event == "tool_result" or is_refusal:
        return _tool_call(record, is_refusal)
    return kept(record) if event.startswith(_BOOKKEEPING) else kept(record, Flaw.UNKNOWN_RECORD)


def _words(record: LogRecord, field: str, role: str, holder: str) -> Span:
    text = as_text(record.attributes.pop(field, _REDACTED))
    if text == _REDACTED:
        return kept(record, Flaw.CLAUDE_CODE_DETAILS)
    span = kept(record)
    span.attributes[holder] = [{"role": role, "parts": [{"type": "text", "content": text}]}]
    return span


def _model_call(record: LogRecord, has_failed: bool) -> Span:
    rest = record.attributes
    fresh, read, written, output = (
        as_count(take(rest, f"{name}_tokens")) for name in ("input", "cache_read", "cache_creation", "output")
    )
    understood = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.request.model": take(rest, "model"),
        "gen_ai.response.id": take(rest, "request_id"),
        # Its count of the input leaves the cache out.
        "gen_ai.usage.input_tokens": None if fresh is None else fresh + (read or 0) + (written or 0),
        "gen_ai.usage.cache_read.input_tokens": read,
        "gen_ai.usage.cache_creation.input_tokens": written,
        "gen_ai.usage.output_tokens": output,
        "gen_ai.usage.cost": take(rest, "cost_usd"),
        "gen_ai.usage.speed": None if has_failed else take(rest, "speed"),
        LOG_RECORDS_MARK: [],
    }
    span = _timed(record, understood, has_failed)
    span.flaws.append(Flaw.CLAUDE_CODE_TELEMETRY)
    return span


def _tool_call(record: LogRecord, is_refusal: bool) -> Span:
    rest = record.attributes
    name, call_id = as_text(take(rest, "tool_name")), take(rest, "tool_use_id")
    parameters = as_dict(decoded(rest.get("tool_parameters")))
    if name == "mcp_tool" and "mcp_tool_name" in parameters:
        name = f"mcp__{as_text(parameters.get('mcp_server_name'))}__{as_text(parameters['mcp_tool_name'])}"
    arguments = _arguments(take(rest, "tool_input"), parameters)
    understood = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name or "tool",
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": arguments,
    }
    span = _timed(record, understood, is_refusal or as_text(take(rest, "success")).lower() == "false")
    if is_refusal:
        span.status_message = f"Permission was refused ({as_text(rest.get('source')) or 'no source given'})."
    elif arguments is None:
        span.flaws.append(Flaw.CLAUDE_CODE_DETAILS)
    # Some versions report a refusal both as a decision and as a result.
    if call_id and "reject" in (rest.get("decision"), rest.get("decision_type")):
        span.id = digest(as_text(call_id)).zfill(SPAN_ID_DIGITS)
    return span


def _arguments(given: Json, parameters: Record) -> Json:
    """It cuts `tool_input` at about 4,000 characters. Older versions, and refusals, have only a summary."""
    if isinstance(whole := decoded(given), dict):
        return whole
    summary = {"command" if name == "full_command" else name: value for name, value in parameters.items()}
    return present(**summary | {"cutInput": given}) or None


def _timed(record: LogRecord, understood: Record, has_failed: bool) -> Span:
    """A record is written when its work ends."""
    rest = record.attributes
    lasted = (as_count(take(rest, "duration_ms")) or 0) * 10**6
    error = as_text(take(rest, "error") or rest.get("error_type")) if has_failed else ""
    span = record.as_span(record.name, rest | present(**understood))
    span.start_ns -= lasted if lasted < span.start_ns else 0
    span.failed, span.status_message = has_failed, error
    return span
