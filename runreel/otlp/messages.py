"""Finds a model's messages among a span's attributes and events.

What is understood is taken out of the attributes, so that the rest can be kept without storing anything twice.
"""

import re

from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, SYSTEM, TOOL, USER, Message, Text
from runreel.messages.telemetry import blocks_or_text, decoded, read_messages
from runreel.otlp.conventions import take
from runreel.schema.values import Json, Record, as_dict, as_records, as_text, first_of

NUMBERED_INPUTS = ("llm.input_messages.", "gen_ai.prompt.")
_JSON_START = re.compile(r'\s*(?:\[\s*){0,2}\{\s*"')
_INPUT_EVENTS = {f"gen_ai.{role}.message": role for role in (SYSTEM, USER, ASSISTANT, TOOL)}


def take_input(attributes: Record, events: list[Record]) -> list[Message]:
    messages = (
        _take_listed(attributes, USER, "gen_ai.input.messages", "gen_ai.prompt", "ai.prompt.messages")
        or _take_numbered(attributes, USER, *NUMBERED_INPUTS)
        or _take_events(events, _INPUT_EVENTS)
        or _take_google_request(attributes)
    )
    given = attributes.get("gen_ai.system_instructions", "")
    if messages and not is_cut_json(given) and (instructions := text_of(decoded(given))):
        del attributes["gen_ai.system_instructions"]
        if messages[0].role != SYSTEM or messages[0].text != instructions:
            return [Message(SYSTEM, [Text(instructions)]), *messages]
    return messages


def take_output(attributes: Record, events: list[Record]) -> list[Message]:
    return (
        _take_listed(attributes, ASSISTANT, "gen_ai.output.messages", "gen_ai.completion")
        or _take_numbered(attributes, ASSISTANT, "llm.output_messages.", "gen_ai.completion.")
        or _take_events(events, {"gen_ai.choice": ASSISTANT})
        or _take_listed(attributes, ASSISTANT, "gcp.vertex.agent.llm_response")
        or _take_vercel_reply(attributes)
    )


def is_cut_json(value: Json) -> bool:
    """Whether it begins as a JSON object, or a list of them, and is not one."""
    return isinstance(value, str) and _JSON_START.match(value) is not None and decoded(value) is value


def _take_listed(attributes: Record, role: str, *names: str) -> list[Message]:
    for name in names:
        if (
            name in attributes
            and not is_cut_json(attributes[name])
            and (messages := read_messages(attributes[name], role))
        ):
            del attributes[name]
            return messages
    return []


def _take_numbered(attributes: Record, role: str, *prefixes: str) -> list[Message]:
    """Messages that were flattened into keys such as `PREFIX.0.tool_calls.1.name`."""
    names = [name for name in attributes if name.startswith(prefixes) and name.count(".") < 12]
    names = [name for name in names if _is_index(name.split(".")[2])]
    tree: Record = {}
    for name in names:
        *path, leaf = name.split(".")[2:]
        branch = tree
        for part in path:
            if not isinstance(branch.get(part), dict):
                branch[part] = {}
            branch = branch[part]
        branch[leaf] = attributes[name]
    messages = read_messages(_with_lists(tree), role) if tree else []
    for name in names if messages else ():
        del attributes[name]
    return messages


def _is_index(key: str) -> bool:
    return key.isdecimal() and len(key) < 10


def _with_lists(tree: Json) -> Json:
    if not isinstance(tree, dict):
        return tree
    if tree and all(map(_is_index, tree)):
        return [_with_lists(tree[key]) for key in sorted(tree, key=int)]
    return {key: _with_lists(branch) for key, branch in tree.items()}


def _take_events(events: list[Record], roles: dict[str, str]) -> list[Message]:
    messages: list[Message] = []
    others = []
    for event in events:
        found = []
        if role := roles.get(event["name"]):
            fields = event["attributes"]
            body = decoded(first_of(fields, "message", "gen_ai.event.content") or fields)
            if isinstance(body, dict):
                body = body | {"content": blocks_or_text(body.get("content"))}
            found = read_messages([body if isinstance(body, dict) else {"content": body}], role)
        messages += found
        others += [] if found else [event]
    events[:] = others
    return messages


def _take_google_request(attributes: Record) -> list[Message]:
    request = as_dict(decoded(attributes.get("gcp.vertex.agent.llm_request")))
    messages = read_messages(request.get("contents"), USER)
    if not messages:
        return []
    del request["contents"]
    instructions = text_of(as_dict(request.get("config")).pop("system_instruction", None))
    attributes["gcp.vertex.agent.llm_request"] = request
    return [Message(SYSTEM, [Text(instructions)]), *messages] if instructions else messages


def _take_vercel_reply(attributes: Record) -> list[Message]:
    thought, text = (
        take(attributes, "ai.response.reasoning"),
        take(attributes, "ai.response.text", "ai.response.object"),
    )
    calls = as_records(decoded(attributes.get("ai.response.toolCalls")))
    if calls:
        del attributes["ai.response.toolCalls"]
    parts = [{"type": "reasoning", "text": as_text(thought)}, {"type": "text", "text": as_text(text)}]
    parts += [call | {"type": "tool-call"} for call in calls]
    return read_messages([{"content": parts}], ASSISTANT) if thought or text or calls else []
