"""Google's generateContent. Like most of its models, this gives a call no id."""

import base64
import json
import re

from tests.interop.model.exchange import Request, new_id, pieces, text_of, tool_call

PATH = r"/models/([^/:]+):(streamG|g)enerateContent$"
WRITES_CACHE = False


def as_chat(content):
    parts = content["parts"]
    for result in (part["functionResponse"] for part in parts if "functionResponse" in part):
        yield {"role": "tool", "tool_call_id": result.get("id"), "content": json.dumps(result["response"])}
    asked = [part["functionCall"] for part in parts if "functionCall" in part]
    if calls := [tool_call(call.get("id"), call["name"], json.dumps(call["args"])) for call in asked]:
        yield {"role": "assistant", "content": text_of(parts) or None, "tool_calls": calls}
    elif words := text_of(parts):
        yield {"role": "assistant" if content.get("role") == "model" else "user", "content": words}


def read(path, body):
    system = body.get("systemInstruction")
    messages = [{"role": "system", "content": text_of(system["parts"])}] if system else []
    messages += [chat for content in body["contents"] for chat in as_chat(content)]
    tools = [tool["name"] for group in body.get("tools") or [] for tool in group.get("functionDeclarations", [])]
    return Request(re.search(PATH, path)[1], messages, tools, ":stream" in path)


def whole(request, reply, usage):
    parts = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in reply.calls]
    if parts:
        parts[0]["thoughtSignature"] = base64.b64encode(new_id("signed").encode()).decode()
    content = {"role": "model", "parts": [{"text": reply.words}, *parts] if reply.words else parts}
    return {
        "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
        "usageMetadata": {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cache_read,
            "candidatesTokenCount": usage.output,
            "totalTokenCount": usage.input + usage.output,
        },
        "modelVersion": request.model,
        "responseId": new_id("reply"),
    }


def stream(request, reply, usage):
    last = whole(request, reply, usage)
    content = last["candidates"][0]["content"]
    for piece in pieces(reply.words):
        candidate = {"content": {"role": "model", "parts": [{"text": piece}]}, "index": 0}
        chunk = {"candidates": [candidate], "modelVersion": request.model, "responseId": last["responseId"]}
        yield f"data: {json.dumps(chunk)}\r\n\r\n"
    content["parts"] = [part for part in content["parts"] if "text" not in part] or [{"text": ""}]
    yield f"data: {json.dumps(last)}\r\n\r\n"
