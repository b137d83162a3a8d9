"""The run-log dialect: a smaller vocabulary for files that people grep, translated one to one into events."""

from runreel.schema import provenance
from runreel.schema.event_types import EventType
from runreel.schema.values import Json, Record, as_text

# Dialect type: the fields it always has as an event, and the fields it renames.
_TRANSLATIONS: dict[str, tuple[Record, dict[str, str]]] = {
    "run_started": ({"type": EventType.CHAT, "sender": "user"}, {"task": "content"}),
    "llm_call": ({"type": EventType.LLM_CALL, "status": "start"}, {"call_id": "callId"}),
    "llm_response": ({"type": EventType.LLM_CALL, "status": "success"}, {"call_id": "callId", "content": "output"}),
    "tool_call": ({"type": EventType.TOOL_USED, "status": "start"}, {"call_id": "actionId", "args": "arguments"}),
    "tool_result": (
        {"type": EventType.TOOL_USED, "status": "success"},
        {"call_id": "actionId", "args": "arguments", "ms": "durationMs", "err": "errorMsg"},
    ),
    "run_finished": ({"type": EventType.STATUS_UPDATE, "agentStatus": "stopped"}, {}),
    "run_error": ({"type": EventType.STATUS_UPDATE, "agentStatus": "error"}, {"err": "errorMsg"}),
}
TYPES = frozenset(_TRANSLATIONS)
# A record that describes the run's session, so that a title or a tag can be sent late like any event.
SESSION_INFO = "session_info"
SESSION_FIELDS = ("title", "tags", "metadata", "continues", *provenance.COLUMNS)


def session_fields(record: Record) -> Record:
    """The body of `POST /api/sessions` that a `session_info` record stands for, less its `sessionId`."""
    return {name: record[name] for name in SESSION_FIELDS if name in record}


def translate(record: Record) -> Record:
    """Rewrite a run-log line as an event, in place. An event passes through unchanged."""
    if "run" in record and record.get("sessionId") is None:
        record["sessionId"] = record.pop("run")
        if record.get("seq") is not None and record.get("id") is None:
            record["id"] = f"{as_text(record['sessionId'])}:{as_text(record['seq'])}"
    if "ts" in record and record.get("timestamp") is None:
        record["timestamp"] = record.pop("ts")
    source_type = record.get("type")
    if source_type == SESSION_INFO:
        # These describe the session, and travel separately. As an event's fields, a share link would show them.
        return {name: value for name, value in record.items() if name not in SESSION_FIELDS}
    if not (isinstance(source_type, str) and source_type in TYPES):
        return record

    fixed, renames = _TRANSLATIONS[source_type]
    for old, new in renames.items():
        if old in record and new not in record:
            record[new] = record.pop(old)
    record.update(fixed, sourceType=source_type)
    if "status" in fixed and _is_false(record.get("ok")):
        record["status"] = "error"
    if record["type"] == EventType.LLM_CALL and record.get("callId") is None and record.get("step") is not None:
        record["callId"] = f"step-{as_text(record['step'])}"
    return record


def _is_false(value: Json) -> bool:
    return value.lower() in ("false", "0") if isinstance(value, str) else value == 0
