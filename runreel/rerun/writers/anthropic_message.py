"""Anthropic's Messages API."""

import json
from collections.abc import Iterator

from runreel.messages.message import ASSISTANT, Message, arguments_object
from runreel.messages.usage import Usage
from runreel.schema.values import Record, as_dict, as_list, as_records, as_str

_ENDING = ("stop_reason", "stop_sequence", "stop_details", "container")


def whole(reply: Message, reply_id: str, model: str, usage: Usage, _request: Record) -> Record:
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call.arguments)}
        for call in reply.calls
    ]
    return {
        "id": f"msg_{reply_id}",
        "type": "message",
        "role": ASSISTANT,
        "model": model,
        "content": [{"type": "text", "text": reply.text}, *calls] if reply.text else calls,
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": usage.get("inputTokens", 0), "output_tokens": usage.get("outputTokens", 0)},
    }


def chunks(body: Record, _request: Record) -> Iterator[Record]:
    ending, usage = {name: body[name] for name in _ENDING if name in body}, as_dict(body.get("usage"))
    opening = body | dict.fromkeys(ending) | {"content": [], "usage": usage | {"output_tokens": 0}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(as_records(body.get("content"))):
        empty, deltas = _in_pieces(block)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 0} | usage}
    yield {"type": "message_stop"}


def _in_pieces(block: Record) -> tuple[Record, list[Record]]:
    """The fields that begin empty, and the deltas that fill them."""
    kind = as_str(block.get("type"))
    if kind.endswith("tool_use"):
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block.get("input") or {})}]
    names = [name for name in ("text", "thinking", "signature") if name in block and kind in ("text", "thinking")]
    empty: Record = dict.fromkeys(names, "")
    deltas = [{"type": f"{name}_delta", name: block[name]} for name in names]
    if kind == "text" and (citations := as_list(block.get("citations"))):
        return empty | {"citations": []}, [*({"type": "citations_delta", "citation": c} for c in citations), *deltas]
    return empty, deltas
