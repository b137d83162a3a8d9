"""OpenAI's Responses API, for a client that sends its whole history."""

import json
import time

from tests.interop.model.exchange import Request, named_event, new_id, pieces, text_of, tool_call

PATH = r"/responses$"
WRITES_CACHE = False


def read(path, body):
    if body.get("previous_response_id"):
        raise ValueError("the scripted model keeps no responses, so it cannot follow previous_response_id")
    messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
    items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    tools = list(body.get("tools") or [])
    for item in items:
        match item.get("type", "message"):
            case "message":
                messages.append({"role": item["role"], "content": text_of(item["content"])})
            case "additional_tools":
                tools += item["tools"]
            case "agent_message":
                messages.append({"role": "user", "content": json.dumps(item["content"])})
            case "function_call" | "custom_tool_call":
                # One reply's words and calls are separate items here.
                if messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": None})
                call = tool_call(item["call_id"], item["name"], item.get("arguments", item.get("input")))
                messages[-1].setdefault("tool_calls", []).append(call)
            case "function_call_output" | "custom_tool_call_output":
                messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": text_of(item["output"])})
            case other:
                raise ValueError(f"the scripted model cannot read an item of type {other}")
    names = [tool.get("name", tool["type"]) for group in tools for tool in group.get("tools", [group])]
    echoed = {"instructions": body.get("instructions"), "tools": body.get("tools") or []}
    return Request(body["model"], messages, names, bool(body.get("stream")), echoed=echoed)


def items_of(reply):
    if reply.words:
        content = [{"type": "output_text", "text": reply.words, "annotations": []}]
        yield {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    for call in reply.calls:
        item = {"id": new_id("fc"), "call_id": call.id, "name": call.name}
        item |= {"namespace": call.namespace} if call.namespace else {}
        if isinstance(call.arguments, str):
            yield {"type": "custom_tool_call", **item, "input": call.arguments}
        else:
            yield {"type": "function_call", **item, "arguments": call.json}


def whole(request, reply, usage):
    return {
        "id": new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": request.model,
        "status": "completed",
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        **request.echoed,
        "output": [item | {"status": "completed"} for item in items_of(reply)],
        "usage": {
            "input_tokens": usage.input,
            "input_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.input + usage.output,
        },
    }


def changes(response):
    yield "created", {"response": response | {"status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        empty = {"content": []} if item["type"] == "message" else {"input" if "input" in item else "arguments": ""}
        yield "output_item.added", {"output_index": index, "item": item | empty | {"status": "in_progress"}}
        place = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            [part] = item["content"]
            place["content_index"] = 0
            yield "content_part.added", place | {"part": part | {"text": ""}}
            for piece in pieces(part["text"]):
                yield "output_text.delta", place | {"delta": piece, "logprobs": []}
            yield "output_text.done", place | {"text": part["text"], "logprobs": []}
            yield "content_part.done", place | {"part": part}
        elif "input" in item:
            for piece in pieces(item["input"]):
                yield "custom_tool_call_input.delta", place | {"delta": piece}
        else:
            for piece in pieces(item["arguments"]):
                yield "function_call_arguments.delta", place | {"delta": piece}
            yield "function_call_arguments.done", place | {"name": item["name"], "arguments": item["arguments"]}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": response}


def stream(request, reply, usage):
    for number, (kind, fields) in enumerate(changes(whole(request, reply, usage))):
        yield named_event(f"response.{kind}", sequence_number=number, **fields)
