"""OpenAI's Chat Completions API."""

import json
import time

from tests.interop.model.exchange import Request, new_id, pieces, tool_call

PATH = r"/chat/completions$"
WRITES_CACHE = False


def read(path, body):
    streamed = bool(body.get("stream"))
    tools = [tool["function"]["name"] for tool in body.get("tools") or []]
    wants_usage = not streamed or bool((body.get("stream_options") or {}).get("include_usage"))
    return Request(body["model"], body["messages"], tools, streamed, wants_usage)


def heading(request, kind):
    return {"id": new_id("chatcmpl"), "object": kind, "created": int(time.time()), "model": request.model}


def finish_reason(reply):
    return "tool_calls" if reply.calls else "stop"


def counts(usage):
    return {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
        "prompt_tokens_details": {"cached_tokens": usage.cache_read},
        "completion_tokens_details": {"reasoning_tokens": 0},
    }


def whole(request, reply, usage):
    message = {"role": "assistant", "content": reply.words or None}
    if reply.calls:
        message["tool_calls"] = [tool_call(call.id, call.name, call.json) for call in reply.calls]
    choice = {"index": 0, "message": message, "finish_reason": finish_reason(reply)}
    return heading(request, "chat.completion") | {"choices": [choice], "usage": counts(usage)}


def stream(request, reply, usage):
    start = heading(request, "chat.completion.chunk")

    def chunk(delta, finish=None):
        return f"data: {json.dumps(start | {'choices': [{'index': 0, 'delta': delta, 'finish_reason': finish}]})}\n\n"

    yield chunk({"role": "assistant", "content": "" if reply.words else None})
    for piece in pieces(reply.words):
        yield chunk({"content": piece})
    for index, call in enumerate(reply.calls):
        yield chunk({"tool_calls": [{"index": index, **tool_call(call.id, call.name, "")}]})
        for piece in pieces(call.json):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, finish_reason(reply))
    if request.wants_usage:
        yield f"data: {json.dumps(start | {'choices': [], 'usage': counts(usage)})}\n\n"
    yield "data: [DONE]\n\n"
