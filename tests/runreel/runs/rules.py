"""The rules by which the APIs refuse a conversation. Each check returns the number of tool calls."""

import json
import re

from runreel.analysis.branches import START
from runreel.analysis.resuming.request import REBUILT
from runreel.runs.functions import resume_lines
from runreel.runs.reading import read_standing
from runreel.schema.events import position

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_LONG_LOG = 50


class Calls:
    """Each is named well, has an id of its own, and is answered once before anything else is said."""

    def __init__(self):
        self.owed, self.used = [], set()

    def ask(self, call_id, name, arguments):
        assert call_id not in self.used
        assert NAME.fullmatch(call_id)
        assert len(call_id) <= 40
        assert NAME.fullmatch(name)
        assert isinstance(arguments, dict)
        self.owed.append(call_id)
        self.used.add(call_id)

    def count(self):
        assert not self.owed
        return len(self.used)


def check_openai(messages):
    calls = Calls()
    assert any(message["role"] != "system" for message in messages)
    for message in messages:
        if message["role"] == "tool":
            calls.owed.remove(message["tool_call_id"])
            assert isinstance(message["content"], str)
            continue
        assert not calls.owed
        assert message["role"] in ("system", "user", "assistant")
        assert message["content"] or message["tool_calls"]
        assert len(message.get("tool_calls", ())) <= 128
        for call in message.get("tool_calls", ()):
            assert message["role"] == "assistant"
            calls.ask(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
    return calls.count()


def check_responses(items):
    calls = Calls()
    assert items
    assert items[-1].get("type") != "reasoning"
    for item in items:
        kind = item.get("type", "message")
        if kind == "function_call":
            calls.ask(item["call_id"], item["name"], json.loads(item["arguments"]))
        elif kind == "function_call_output":
            calls.owed.remove(item["call_id"])
            assert isinstance(item["output"], str | list)
        elif kind == "message":
            assert item["role"] == "assistant" or (item["role"] in ("system", "user") and not calls.owed)
            assert item["content"]
        else:
            # The provider's own items, which it knows by their ids.
            assert item["id"]
    return calls.count()


def check_anthropic(messages):
    calls = Calls()
    assert messages
    for number, message in enumerate(messages):
        blocks = message["content"]
        assert message["role"] == ("user", "assistant")[number % 2]
        assert blocks
        assert [block.get("tool_use_id") for block in blocks[: len(calls.owed)]] == calls.owed
        rest, calls.owed = blocks[len(calls.owed) :], []
        for block in rest:
            if block["type"] == "text":
                assert block["text"].strip()
            elif block["type"] in ("image", "document"):
                assert message["role"] == "user"
            elif block["type"] == "tool_use":
                assert message["role"] == "assistant"
                calls.ask(block["id"], block["name"], block["input"])
            else:
                assert message["role"] == "assistant"
                assert block.get("signature") or block["type"].endswith(
                    ("redacted_thinking", "_tool_use", "_tool_result")
                )
    return calls.count()


def check_gemini(contents):
    """Calls pair with their responses by order and name."""
    owed, count, last_role = [], 0, None
    for content in contents:
        parts = content["parts"]
        assert parts
        assert all(part.get("text", "words").strip() or "thoughtSignature" in part for part in parts)
        responses = [part["functionResponse"] for part in parts if "functionResponse" in part]
        assert [(each.get("id"), each["name"]) for each in responses] == owed
        assert all(isinstance(each["response"], dict) for each in responses)
        assert not responses or (content["role"], len(parts)) == ("user", len(responses))
        asking = [part for part in parts if "functionCall" in part]
        if asking:
            assert (last_role, content["role"]) == ("user", "model")
            assert asking[0]["thoughtSignature"]
        calls = [part["functionCall"] for part in asking]
        assert all(NAME.fullmatch(call["name"]) and isinstance(call["args"], dict) for call in calls)
        owed, count, last_role = [(call.get("id"), call["name"]) for call in calls], count + len(calls), content["role"]
    assert contents[0]["role"] == "user"
    assert not owed
    return count


CHECKS = {"openai": check_openai, "responses": check_responses, "anthropic": check_anthropic, "gemini": check_gemini}


def check_every_cut(path):
    """The cost grows with the square of a log's length, so in a long one the forms take turns."""
    lines, forms = list(read_standing(path, print)), list(CHECKS)
    steps = [line for line in lines if line.event["type"] == "toolUsed" and not line.place.lane]
    # A branch may have undone the steps before it.
    branches = [position(line.event) for line in lines if line.event["type"] == "branch"]
    positions = {line.event["seq"]: position(line.event) for line in lines}
    for number, upto in enumerate([0, *(line.event["seq"] for line in lines)]):
        counts = set()
        for form in forms if len(lines) <= _LONG_LOG else [forms[number % len(forms)]]:
            resumed = resume_lines(lines, upto, form, "Go on." if number % 3 else None)
            counts.add(CHECKS[form](resumed.messages))
            if form in ("anthropic", "gemini") and resumed.messages[-1]["role"] != "user":
                assert "assistant's turn" in resumed.warnings[-1]
        [count] = counts
        if REBUILT in resumed.warnings:
            cut = positions.get(upto, START)
            since = max((at for at in branches if at <= cut), default=START)
            own = {line.place.row for line in steps if since < position(line.event) <= cut and _is_own(line)}
            assert count >= len(own)


def _is_own(step):
    return not step.merged.get("providerRan")
