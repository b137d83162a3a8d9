"""Builds OTLP/JSON for tests."""

import json

START_MS = 1_750_000_000_000


def span(number, parent, start, end, attributes=None, name=None, error=None, trace=1, **fields):
    def value(held):
        if isinstance(held, int):
            return {"intValue": str(held)}
        return {"stringValue": held if isinstance(held, str) else json.dumps(held)}

    return {
        "traceId": trace_id(trace),
        "spanId": f"ab{number:014x}",
        "parentSpanId": f"ab{parent:014x}" if parent else "",
        "name": name or "span",
        "startTimeUnixNano": str((START_MS + start) * 10**6),
        "endTimeUnixNano": str((START_MS + end) * 10**6),
        "attributes": [{"key": key, "value": value(held)} for key, held in (attributes or {}).items()],
        "status": {"code": 2, "message": error} if error else {},
        **fields,
    }


def trace_id(number=1):
    return f"cd{number:030x}"


def document(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def asked(call_id, name, **arguments):
    return {"role": "assistant", "parts": [{"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}]}


def answered(call_id, response):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": response}]}


def usage(tokens_in, tokens_out):
    return {"gen_ai.usage.input_tokens": tokens_in, "gen_ai.usage.output_tokens": tokens_out}


def model(inputs, output, tokens=(10, 2)):
    messages = {"gen_ai.input.messages": inputs, "gen_ai.output.messages": [output]}
    return {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", **messages, **usage(*tokens)}


def tool(name, call_id=None, result="done", **arguments):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    attributes |= {"gen_ai.tool.call.arguments": arguments, "gen_ai.tool.call.result": result}
    return attributes | ({"gen_ai.tool.call.id": call_id} if call_id else {})


def agent(name):
    return {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}


def post(person, *spans):
    response = person.send("POST", "/v1/traces", document(*spans))
    assert (response.status_code, response.json()) == (200, {})


def figures(person, session):
    stats = person.read(f"/api/session/{session}")["stats"]
    return tuple(stats[name] for name in ("modelCalls", "toolCalls", "failedToolCalls", "inputTokens", "outputTokens"))


def chats(person, session):
    """What is said on screen: each message once, in the place of its first revision."""
    shown = {event["id"]: event for event in person.events(session) if event["type"] == "chat"}
    return [(event["sender"], event["content"]) for event in shown.values()]
