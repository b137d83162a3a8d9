"""AutoGen's messages, as OpenInference numbers them."""

from runreel.messages.message import TOOL
from runreel.schema.values import Record, as_dict, as_str


def messages_in(numbered: Record, results: list[Record]) -> list[Record]:
    """In OpenAI's form. The words beside calls, and the `results` of calls, are not inside `message`."""
    if results:
        return [result | {"role": TOOL, "tool_call_id": result.get("call_id")} for result in results]
    message, words = as_dict(numbered.get("message")), as_str(numbered.get("thought"))
    return [message | {"reasoning" if message.get("content") else "content": words}]
