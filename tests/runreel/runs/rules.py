"""The rules by which the two APIs refuse a conversation."""

import json
import re

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def check_openai(messages):
    body = messages[1:] if messages[0]["role"] == "system" else messages
    assert body[0]["role"] == "user"
    owed, used = [], set()
    for message in body:
        if message["role"] == "tool":
            owed.remove(message["tool_call_id"])
            assert isinstance(message["content"], str)
            continue
        assert not owed
        assert message["role"] in ("user", "assistant")
        assert message["content"] or message["tool_calls"]
        for call in message.get("tool_calls", ()):
            assert call["id"] not in used
            assert len(call["id"]) <= 40
            assert NAME.fullmatch(call["function"]["name"])
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            owed.append(call["id"])
            used.add(call["id"])
    assert not owed
    return len(used)


def check_anthropic(messages):
    owed, used = [], set()
    for number, message in enumerate(messages):
        blocks = message["content"]
        assert message["role"] == ("user", "assistant")[number % 2]
        assert blocks
        assert [block.get("tool_use_id") for block in blocks[: len(owed)]] == owed
        rest, owed = blocks[len(owed) :], []
        for block in rest:
            if block["type"] == "text":
                assert block["text"].strip()
                continue
            assert (block["type"], message["role"]) == ("tool_use", "assistant")
            assert block["id"] not in used
            assert NAME.fullmatch(block["id"])
            assert NAME.fullmatch(block["name"])
            assert isinstance(block["input"], dict)
            owed.append(block["id"])
            used.add(block["id"])
    assert not owed
    return len(used)
