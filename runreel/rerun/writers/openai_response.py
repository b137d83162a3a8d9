"""OpenAI's Responses API."""

import time
from collections.abc import Iterator

from runreel.messages.message import ASSISTANT, Message, ToolCall, arguments_object, arguments_text
from runreel.messages.usage import Usage
from runreel.schema.values import Record, as_records, as_str, as_text

# By type of item or of its part: the field that is streamed, and the name of its events.
_ARGUMENTS = {
    "function_call": ("arguments", "response.function_call_arguments"),
    "custom_tool_call": ("input", "response.custom_tool_call_input"),
}
_TEXTS = {
    "output_text": ("text", "response.output_text"),
    "refusal": ("refusal", "response.refusal"),
    "reasoning_text": ("text", "response.reasoning_text"),
    "summary_text": ("text", "response.reasoning_summary_text"),
}
_LISTS = {"summary": "response.reasoning_summary_part", "content": "response.content_part"}


def whole(reply: Message, reply_id: str, model: str, usage: Usage, request: Record) -> Record:
    content = [{"type": "output_text", "text": reply.text, "annotations": []}]
    said = {"type": "message", "id": f"msg_{reply_id}", "role": ASSISTANT, "status": "completed", "content": content}
    calls = [_call(call, f"{reply_id}_{at}", request) for at, call in enumerate(reply.calls)]
    sent, received = usage.get("inputTokens", 0), usage.get("outputTokens", 0)
    return {
        "id": f"resp_{reply_id}",
        "object": "response",
        "created_at": int(time.time()),
        "model": model,
        "status": "completed",
        "output": [said, *calls] if reply.text or not calls else calls,
        "parallel_tool_calls": request.get("parallel_tool_calls", True),
        "tool_choice": request.get("tool_choice", "auto"),
        "tools": request.get("tools", []),
        "usage": {
            "input_tokens": sent,
            "input_tokens_details": {"cached_tokens": usage.get("cacheReadTokens", 0)},
            "output_tokens": received,
            "output_tokens_details": {"reasoning_tokens": usage.get("outputReasoningTokens", 0)},
            "total_tokens": sent + received,
        },
    }


def _call(call: ToolCall, item_id: str, request: Record) -> Record:
    """Only the request says whether a tool takes free text."""
    holders = (request, *as_records(request.get("input")))
    tools = (tool for holder in holders for tool in as_records(holder.get("tools")))
    item = {"call_id": call.id, "name": call.name, "status": "completed"}
    if any(tool.get("type") == "custom" and tool.get("name") == call.name for tool in tools):
        text = as_text(arguments_object(call.arguments).get("input", call.arguments))
        return {"type": "custom_tool_call", "id": f"ctc_{item_id}", **item, "input": text}
    return {"type": "function_call", "id": f"fc_{item_id}", **item, "arguments": arguments_text(call.arguments)}


def chunks(body: Record, _request: Record) -> Iterator[Record]:
    return (event | {"sequence_number": number} for number, event in enumerate(_events(body)))


def _events(body: Record) -> Iterator[Record]:
    opening: Record = body | {"status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": opening}
    yield {"type": "response.in_progress", "response": opening}
    for index, item in enumerate(as_records(body.get("output"))):
        yield from (event | {"output_index": index} for event in _item_events(item))
    ending = body.get("status") if body.get("status") in ("incomplete", "failed") else "completed"
    yield {"type": f"response.{ending}", "response": body}


def _item_events(item: Record) -> Iterator[Record]:
    kind, place = as_str(item.get("type")), {"item_id": item.get("id")}
    field, name = _ARGUMENTS.get(kind, ("", ""))
    lists = [each for each in _LISTS if kind in ("message", "reasoning") and as_records(item.get(each))]
    empty: Record = {each: [] for each in lists} | ({field: ""} if field else {})
    empty |= {"status": "in_progress"} if "status" in item else {}
    yield {"type": "response.output_item.added", "item": item | empty}
    if field:
        yield {"type": f"{name}.delta", **place, "delta": item.get(field)}
        yield {"type": f"{name}.done", **place, "name": item.get("name"), field: item.get(field)}
    for each in lists:
        for index, part in enumerate(as_records(item[each])):
            yield from (event | place | {f"{each}_index": index} for event in _part_events(_LISTS[each], part))
    yield {"type": "response.output_item.done", "item": item}


def _part_events(list_name: str, part: Record) -> Iterator[Record]:
    field, name = _TEXTS.get(as_str(part.get("type")), ("", ""))
    yield {"type": f"{list_name}.added", "part": part | ({field: ""} if field else {})}
    if field:
        beside = {"logprobs": part.get("logprobs") or []} if part["type"] == "output_text" else {}
        yield {"type": f"{name}.delta", "delta": part.get(field), **beside}
        yield {"type": f"{name}.done", field: part.get(field), **beside}
    yield {"type": f"{list_name}.done", "part": part}
