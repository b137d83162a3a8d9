"""Inspect AI's messages and usage, in forms that the shared readers take."""

from runreel.messages.usage import Usage, read_usage
from runreel.schema.values import Json, Record, as_count, as_dict, as_records, as_text, present


def message_of(message: Record) -> Record:
    content, error = message.get("content"), as_dict(message.get("error"))
    calls = [call | {"name": call.get("function"), "function": None} for call in as_records(message.get("tool_calls"))]
    if isinstance(content, list):
        content = [part for block in as_records(content) for part in _parts_of(block)]
    return present(
        role=message.get("role"),
        tool_call_id=message.get("tool_call_id") if message.get("role") == "tool" else None,
        tool_calls=calls or None,
        is_error=True if error else None,
    ) | {"content": f"Error: {as_text(error.get('message'))}" if error else content}


def _parts_of(block: Record) -> list[Json]:
    match block.get("type"):
        case "text":
            return [{"type": "text", "text": block.get("text")}]
        case "reasoning":
            words = block.get("summary") if block.get("redacted") else block.get("reasoning") or block.get("summary")
            return [{"type": "reasoning", "content": words}]
        case "image":
            return [{"type": "image_url", "image_url": {"url": block.get("image")}}]
        case "tool_use":
            # One that the provider ran.
            call = {"id": block.get("id"), "name": block.get("name") or block.get("tool_type")}
            result = {"response": block.get("error") or block.get("result"), "is_error": bool(block.get("error"))}
            return [
                call | {"type": "server_tool_call", "arguments": block.get("arguments")},
                call | result | {"type": "server_tool_call_response"},
            ]
    return [block]


def usage_of(stated: Record) -> Usage:
    """`input_tokens` has the cache in it in old logs and not in new ones, but the total always has."""
    if not stated:
        return {}
    output, total = as_count(stated.get("output_tokens")) or 0, as_count(stated.get("total_tokens"))
    figures = {
        "inputTokens": stated.get("input_tokens") if total is None or total < output else total - output,
        "outputTokens": output,
        "cacheReadTokens": stated.get("input_tokens_cache_read"),
        "cacheWriteTokens": stated.get("input_tokens_cache_write"),
        "reasoningTokens": stated.get("reasoning_tokens"),
        "estimatedCostUsd": stated.get("total_cost") or None,
    }
    return read_usage(present(**figures))
