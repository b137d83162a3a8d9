"""Google's generateContent."""

from collections.abc import Iterator

from runreel.messages.message import Message, arguments_object
from runreel.messages.usage import Usage
from runreel.schema.values import Record


def whole(reply: Message, reply_id: str, model: str, usage: Usage, _request: Record) -> Record:
    calls = [
        {"functionCall": {"id": call.id, "name": call.name, "args": arguments_object(call.arguments)}}
        for call in reply.calls
    ]
    parts = [{"text": reply.text}, *calls] if reply.text or not calls else calls
    sent, received = usage.get("inputTokens", 0), usage.get("outputTokens", 0)
    return {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": sent,
            "candidatesTokenCount": received,
            "totalTokenCount": sent + received,
        },
        "modelVersion": model,
        "responseId": reply_id,
    }


def chunks(body: Record, _request: Record) -> Iterator[Record]:
    """A chunk has the shape of a whole reply, so one is enough."""
    yield body
