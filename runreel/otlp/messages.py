"""Model messages in each convention's spelling, as messages in OpenAI's shape.

What is understood is taken out of the attributes, so that the rest can be kept without storing anything twice.
"""

import msgspec

from runreel.messages.attachments import attachments_in
from runreel.messages.content import text_of
from runreel.schema.values import Json, Record, as_dict, as_records, as_str, as_text, depth_of, first_of, present

_DEEPEST = 80
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system", "function": "tool"}
_INPUT_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def decoded(value: Json) -> Json:
    """The object or list that a string holds as JSON; otherwise the value itself."""
    if not (isinstance(value, str) and value.lstrip()[:1] in ("{", "[")):
        return value
    try:
        parsed = msgspec.json.decode(value)
    except (ValueError, RecursionError):
        return value
    return value if value.count("{") + value.count("[") > _DEEPEST and depth_of(parsed) > _DEEPEST else parsed


def take_input(attributes: Record, events: list[Record]) -> list[Record]:
    messages = (
        _take_listed(attributes, "user", "gen_ai.input.messages", "gen_ai.prompt")
        or _take_numbered(attributes, "user", "llm.input_messages.", "gen_ai.prompt.")
        or _take_events(events, _INPUT_EVENTS)
        or _take_google_request(attributes)
    )
    if instructions := text_of(decoded(attributes.get("gen_ai.system_instructions", ""))):
        del attributes["gen_ai.system_instructions"]
        return [{"role": "system", "content": instructions}, *messages]
    return messages


def take_output(attributes: Record, events: list[Record]) -> list[Record]:
    return (
        _take_listed(attributes, "assistant", "gen_ai.output.messages", "gen_ai.completion")
        or _take_numbered(attributes, "assistant", "llm.output_messages.", "gen_ai.completion.")
        or _take_events(events, {"gen_ai.choice": "assistant"})
        or _take_listed(attributes, "assistant", "gcp.vertex.agent.llm_response")
    )


def read_messages(value: Json, role: str) -> list[Record]:
    """Messages from a list of them, one of them, a provider's request or reply, or plain text."""
    value = decoded(value)
    if isinstance(value, dict):
        value = first_of(value, "messages", "choices") or [value]
    listed = value if isinstance(value, list) else [value]
    return [message for member in listed for message in _normalised(member, role)]


def _take_listed(attributes: Record, role: str, *names: str) -> list[Record]:
    for name in names:
        if name in attributes and (messages := read_messages(attributes[name], role)):
            del attributes[name]
            return messages
    return []


def _take_numbered(attributes: Record, role: str, *prefixes: str) -> list[Record]:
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


def _take_events(events: list[Record], roles: dict[str, str]) -> list[Record]:
    messages: list[Record] = []
    others = []
    for event in events:
        found = []
        if role := roles.get(event["name"]):
            fields = event["attributes"]
            body = decoded(first_of(fields, "message", "gen_ai.event.content") or fields)
            if isinstance(body, dict):
                body = body | {"content": _blocks_or_text(body.get("content"))}
            found = _normalised(body if isinstance(body, dict) else {"content": body}, role)
        messages += found
        others += [] if found else [event]
    events[:] = others
    return messages


def _take_google_request(attributes: Record) -> list[Record]:
    request = as_dict(decoded(attributes.get("gcp.vertex.agent.llm_request")))
    messages = read_messages(request.get("contents"), "user")
    if not messages:
        return []
    del request["contents"]
    instructions = text_of(as_dict(request.get("config")).pop("system_instruction", None))
    attributes["gcp.vertex.agent.llm_request"] = request
    return [{"role": "system", "content": instructions}, *messages] if instructions else messages


def _blocks_or_text(content: Json) -> Json:
    """Some libraries write a list of content blocks as JSON text."""
    if not (isinstance(content, str) and content.startswith("[{")):
        return content
    blocks = decoded(content)
    is_blocks = isinstance(blocks, list) and all(first_of(b, "type", "text", "toolUse", "toolResult") for b in blocks)
    return blocks if is_blocks else content


def _normalised(sent: Json, role: str) -> list[Record]:
    """One message, after a message for each tool result that it held."""
    if not isinstance(sent, dict):
        return [{"role": role, "content": sent}] if as_str(sent) else []
    sent = as_dict(sent.get("message")) or sent
    if "parts" in as_dict(sent.get("content")):
        sent = sent["content"]
    role = as_str(sent.get("role")).lower() or role
    role = _ROLES.get(role, role)
    content = first_of(sent, "parts", "contents", "content")
    if role == "tool" and not any(map(_result_in, as_records(content))):
        call_id = as_text(first_of(sent, "tool_call_id", "id"))
        return [{"role": role, "tool_call_id": call_id, "content": content}]
    content = _blocks_or_text(content)
    results, fields = _read_parts(content) if isinstance(content, list) else ([], {"content": as_text(content)})
    if "tool_calls" in sent and (calls := as_records(decoded(sent["tool_calls"]))):
        fields["tool_calls"] = [_tool_call(as_dict(call.get("tool_call")) or call) for call in calls]
    fields = {name: value for name, value in fields.items() if value}
    if fields and sent.get("id") is not None:
        fields["id"] = sent["id"]
    return [*results, {"role": role, **fields}] if fields else results


def _read_parts(parts: list[Json]) -> tuple[list[Record], Record]:
    texts, thoughts, calls, results, others = [], [], [], [], []
    for sent in parts:
        part = (as_dict(sent.get("message_content")) or sent) if isinstance(sent, dict) else {"text": sent}
        kind = as_str(part.get("type"))
        if kind in ("text", "input_text", "output_text") and part.get("thought") is not True:
            texts.append(as_text(first_of(part, "content", "text")))
        elif result := _result_in(part):
            results.append(result)
        elif kind in ("tool_call", "tool_use") or "function_call" in part or "toolUse" in part:
            calls.append(_tool_call(as_dict(first_of(part, "function_call", "toolUse")) or part))
        elif kind in ("reasoning", "thinking") or part.get("thought") is True:
            thoughts.append(as_text(first_of(part, "content", "thinking", "text")))
        elif not kind and "text" in part:
            texts.append(as_text(first_of(part, "content", "text")))
        else:
            others.append(_media(part))
    text = "\n\n".join(filter(None, texts))
    content = [{"type": "text", "text": text}, *others] if others else text
    return results, {"content": content, "reasoning": "\n\n".join(filter(None, thoughts)), "tool_calls": calls}


def _media(part: Record) -> Record:
    """An image as an `image_url` block; any other part as it came."""
    media_type = as_str(part.get("mime_type"))
    url = first_of(as_dict(part.get("image")).get("image"), "url")
    if media_type.startswith("image/") or part.get("modality") == "image":
        data = as_str(part.get("content"))
        url = f"data:{media_type or 'image/png'};base64,{data}" if data else part.get("uri")
    url = url or next((found["url"] for found in attachments_in([part]) or () if found["type"] == "image"), None)
    return {"type": "image_url", "image_url": {"url": url}} if url else part


def _result_in(part: Record) -> Record | None:
    is_result = part.get("type") in ("tool_call_response", "tool_result")
    result = part if is_result else as_dict(part.get("function_response") or part.get("toolResult"))
    if not result:
        return None
    call_id = as_text(first_of(result, "id", "tool_use_id", "toolUseId"))
    content = first_of(result, "response", "result", "content")
    failed = result.get("is_error") is True or result.get("status") == "error"
    return {"role": "tool", "tool_call_id": call_id, "content": content, **present(is_error=failed or None)}


def _tool_call(call: Record) -> Record:
    function = as_dict(call.get("function")) or call
    arguments = next((function[name] for name in ("arguments", "args", "input") if name in function), None)
    return {
        "id": as_text(first_of(call, "id", "toolUseId")),
        "type": "function",
        "function": {"name": as_text(function.get("name")), "arguments": decoded(arguments)},
    }
