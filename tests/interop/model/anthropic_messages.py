"""Anthropic's Messages API."""

import json

from tests.interop.model.exchange import Request, named_event, new_id, pieces, text_of, tool_call

PATH = r"/messages$"
WRITES_CACHE = True


def as_chat(message):
    content = message["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if unknown := {block["type"] for block in blocks} - {"text", "tool_use", "tool_result"}:
        raise ValueError(f"the scripted model cannot read blocks of type {unknown}")
    for block in blocks:
        if block["type"] == "tool_result":
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": text_of(block.get("content"))}
    words = text_of(blocks)
    uses = [block for block in blocks if block["type"] == "tool_use"]
    if uses:
        calls = [tool_call(use["id"], use["name"], json.dumps(use["input"])) for use in uses]
        yield {"role": "assistant", "content": words or None, "tool_calls": calls}
    elif words:
        yield {"role": message["role"], "content": words}


def read(path, body):
    messages = [{"role": "system", "content": text_of(body["system"])}] if body.get("system") else []
    messages += [chat for message in body["messages"] for chat in as_chat(message)]
    return Request(
        body["model"], messages, [tool["name"] for tool in body.get("tools") or []], bool(body.get("stream"))
    )


def whole(request, reply, usage):
    content = [{"type": "text", "text": reply.words}] if reply.words else []
    content += [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in reply.calls]
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": "tool_use" if reply.calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage.input - usage.cache_read - usage.cache_write,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write,
            "output_tokens": usage.output,
        },
    }


def stream(request, reply, usage):
    message = whole(request, reply, usage)
    begun = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield named_event("message_start", message=message | begun)
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, deltas = {"text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
        else:
            parts = pieces(json.dumps(block["input"]))
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in parts]
        yield named_event("content_block_start", index=index, content_block=block | empty)
        for delta in deltas:
            yield named_event("content_block_delta", index=index, delta=delta)
        yield named_event("content_block_stop", index=index)
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield named_event("message_delta", delta=ending, usage=message["usage"])
    yield named_event("message_stop")
