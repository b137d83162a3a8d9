"""OpenAI's Chat Completions API."""

import time
from collections.abc import Iterator

from runreel.messages.message import ASSISTANT, Message, arguments_text
from runreel.messages.usage import Usage
from runreel.schema.values import Record, as_dict, as_records, first_of, present


def whole(reply: Message, reply_id: str, model: str, usage: Usage, _request: Record) -> Record:
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": arguments_text(call.arguments)},
        }
        for call in reply.calls
    ]
    message = {"role": ASSISTANT, "content": reply.text or (None if calls else ""), **present(tool_calls=calls or None)}
    sent, received = usage.get("inputTokens", 0), usage.get("outputTokens", 0)
    return {
        "id": f"chatcmpl-{reply_id}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
    }


def chunks(body: Record, request: Record) -> Iterator[Record]:
    head = {name: value for name, value in body.items() if name != "usage"} | {"object": "chat.completion.chunk"}
    for at, choice in enumerate(as_records(body.get("choices"))):
        message, piece = present(**as_dict(choice.get("message"))), {"index": choice.get("index", at)}
        calls = as_records(message.pop("tool_calls", None))
        for delta in (message, *({"tool_calls": [call | {"index": index}]} for index, call in enumerate(calls))):
            yield head | {"choices": [piece | {"delta": delta, "finish_reason": None}]}
        rest = {name: value for name, value in choice.items() if name != "message"}
        yield head | {"choices": [piece | rest | {"delta": {}}]}
    # A client that did not ask for this chunk may take it that every one has a choice.
    if body.get("usage") and first_of(request.get("stream_options"), "include_usage"):
        yield head | {"choices": [], "usage": body["usage"]}
