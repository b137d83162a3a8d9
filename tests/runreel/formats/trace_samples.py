"""One small made-up run in each format that comes to spans: a prompt, a step that fails, and an answer."""

from tests.runreel.otlp import runs
from tests.runreel.otlp.spans import START_MS, document

QUESTION, ANSWER, CITY = "Weather in Oslo?", "Rain.", {"city": "Oslo"}


def date(second):
    return f"2025-06-15T17:00:{second:02d}+02:00"


OTLP = document(*runs.with_the_clients_span_as_a_child())


def jaeger_span(number, parent, second, tags):
    references = [{"refType": "CHILD_OF", "traceID": "abc", "spanID": f"{parent:x}"}] * bool(parent)
    times = {"startTime": (START_MS + second * 1000) * 1000, "duration": 500_000 if parent else 9_000_000}
    listed = [{"key": key, "value": value} for key, value in tags.items()]
    ids = {"traceID": "abc", "spanID": f"{number:x}", "references": references, "processID": "p1"}
    return {**ids, **times, "operationName": "work", "tags": listed}


_RAISED = {
    "logs": [{"fields": [{"key": "event", "value": "exception"}, {"key": "exception.message", "value": "down"}]}]
}
_JAEGER_SPANS = [
    jaeger_span(4, 1, 3, runs.SECOND),
    jaeger_span(1, 0, 0, {"http.method": "POST"}),
    jaeger_span(3, 1, 2, runs.tool("weather", "c1", None, city="Oslo") | {"error": True}) | _RAISED,
    jaeger_span(2, 1, 1, runs.FIRST),
]
JAEGER = {"data": [{"traceID": "abc", "spans": _JAEGER_SPANS, "processes": {"p1": {"serviceName": "forecast"}}}]}


def observation(name, kind, second, **fields):
    return {"id": name, "traceId": "t", "type": kind, "name": name, "startTime": date(second), **fields}


_CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": CITY}}
_SENT = [
    {"role": "user", "content": QUESTION},
    {"role": "assistant", "tool_calls": [_CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "down"},
]
_USAGES = {"input": 6, "input_cached_tokens": 4, "output": 2}, {"input": 15, "output": 1, "output_reasoning_tokens": 2}
_OBSERVATIONS = [
    observation("second", "GENERATION", 3, model="m", input=_SENT, output=ANSWER, usageDetails=_USAGES[1]),
    observation("weather", "TOOL", 2, input=CITY, level="ERROR", statusMessage="down"),
    observation("first", "GENERATION", 1, model="m", input=_SENT[:1], output=_SENT[1], usageDetails=_USAGES[0]),
]
_SCORE = {"name": "right", "value": 0, "stringValue": "C", "comment": "Close", "timestamp": "2025-07-01T00:00:00Z"}
LANGFUSE = {
    "trace": {"id": "t", "input": QUESTION, "output": ANSWER, "scores": [_SCORE], "observations": _OBSERVATIONS},
    "observations": _OBSERVATIONS,
}


def inspect_event(kind, second, **fields):
    return {"event": kind, "timestamp": date(second), **fields}


def inspect_call(second, reply, tokens, **fields):
    usage = {"input_tokens": 1, "output_tokens": tokens[1], "total_tokens": sum(tokens)}
    return inspect_event(
        "model", second, model="openai/m", output={"choices": [{"message": reply}], "usage": usage}, **fields
    )


_DOWN = {"type": "unknown", "message": "down"}
INSPECT_MESSAGES = [
    {"role": "user", "content": "attachment://q"},
    {"role": "assistant", "content": "", "tool_calls": [{"id": "c1", "function": "weather", "arguments": CITY}]},
    {"role": "tool", "tool_call_id": "c1", "function": "weather", "content": "", "error": _DOWN},
    {"role": "assistant", "content": [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": ANSWER}]},
]
INSPECT_SAMPLE = {
    "id": 1,
    "epoch": 1,
    "input": QUESTION,
    "messages": INSPECT_MESSAGES,
    "attachments": {"q": QUESTION},
    "events_data": {"messages": INSPECT_MESSAGES},
    "scores": {"right": {"value": "C", "explanation": "Close"}},
    "model_usage": {"openai/m": {"output_tokens": 5, "total_tokens": 30}},
    "events": [
        inspect_event("span_begin", 0, id="a", type="agent", name="react"),
        inspect_call(1, INSPECT_MESSAGES[1], (10, 2), input=INSPECT_MESSAGES[:1], span_id="a"),
        inspect_event("tool", 2, id="c1", function="weather", arguments=CITY, error=_DOWN, span_id="a"),
        inspect_call(3, INSPECT_MESSAGES[3], (15, 3), input=[], input_refs=[[0, 3]], span_id="a"),
    ],
}
INSPECT_HEADER = {"version": 2, "status": "success", "eval": {"task": "forecast", "created": date(0)}, "plan": {}}
INSPECT = INSPECT_HEADER | {"samples": [INSPECT_SAMPLE]}

TRACES = {"otlp": OTLP, "jaeger": JAEGER, "langfuse": LANGFUSE, "inspect": INSPECT}
