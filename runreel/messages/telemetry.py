"""Reads a model's input or output as instrumentation reports it: wrapped, with no role, or as JSON in a string."""

import msgspec

from runreel.messages import autogen, bedrock, langchain, openai_chat, openai_responses
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, SYSTEM, TOOL, Message, Part, Text, Thinking, ToolCall, ToolResult
from runreel.messages.reading import message_of, read_message, role_of
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, as_text, depth_of, first_of

_DEEPEST = 80
_SYSTEM_FIELDS = ("system", "instructions", "system_instruction", "systemInstruction")


def decoded(value: Json) -> Json:
    """The object or list that a string holds as JSON; otherwise the value itself."""
    if not (isinstance(value, str) and value.lstrip()[:1] in ("{", "[")):
        return value
    try:
        parsed = msgspec.json.decode(value)
    except (ValueError, RecursionError):
        return value
    return value if value.count("{") + value.count("[") > _DEEPEST and depth_of(parsed) > _DEEPEST else parsed


def blocks_or_text(content: Json) -> Json:
    """Some libraries write a list of content blocks as JSON text."""
    if not (isinstance(content, str) and content.startswith("[{")):
        return content
    blocks = decoded(content)
    is_blocks = isinstance(blocks, list) and all(first_of(b, "type", "text", *bedrock.TOOL_FIELDS) for b in blocks)
    return blocks if is_blocks else content


def read_messages(value: Json, role: str) -> list[Message]:
    """Tidied messages from a list of them, one of them, a provider's request or reply, or plain text.

    `role` is for those that name none.
    """
    value = decoded(value)
    if isinstance(value, dict):
        value = _listed_in(value)
    messages: list[Message] = []
    for item in value if isinstance(value, list) else [value]:
        # LangChain sends a batch of conversations, which is nearly always of one.
        for sent in item if isinstance(item, list) else [item]:
            if isinstance(sent, dict) and "message" in sent and ("thought" in sent or "function" in sent):
                results = as_records(list(map(decoded, as_list(sent.get("function")))))
                messages += read_messages(autogen.messages_in(sent, results), role)
            elif isinstance(sent, dict):
                messages += tidied(_unwrapped(sent, role))
            elif as_str(sent):
                messages.append(Message(role, [Text(sent)]))
    return messages


def _listed_in(body: Record) -> Json:
    """The messages of a request or a reply, with a system prompt that is given beside them. Or else itself."""
    if body.get("object") == "response":
        return body.get("output")
    if "role" in body:
        return [body]
    listed = first_of(body, "messages", "choices", "candidates", "generations", "contents")
    if listed is None and ("model" in body or "prompt" in body):
        listed = first_of(body, "input", "prompt")
    if listed is None:
        return [body]
    system = first_of(body, *_SYSTEM_FIELDS) or first_of(body.get("config"), *_SYSTEM_FIELDS)
    opening = [{"role": SYSTEM, "content": text_of(system)}] if system else []
    return [*opening, *(listed if isinstance(listed, list) else [listed])]


def tidied(message: Message) -> list[Message]:
    """A message for each tool result, then one for the other parts. Arguments are decoded, and empty parts dropped."""
    messages: list[Message] = []
    rest: list[Part] = []
    call_ids = {call.id for call in message.calls}
    for part in message.parts:
        if type(part) is Text or type(part) is Thinking:
            if (part.text or part.provider_only) and not (call_ids and _is_call_as_text(part.text, call_ids)):
                rest.append(part)
        elif type(part) is ToolResult and not part.provider_only:
            content = part.content if part.content or part.content == 0 else None
            messages.append(Message(TOOL, [msgspec.structs.replace(part, content=content)]))
        elif type(part) is ToolCall:
            rest.append(msgspec.structs.replace(part, arguments=decoded(part.arguments)))
        else:
            rest.append(part)
    if rest:
        messages.append(Message(message.role, rest, message.id))
    return messages


def _is_call_as_text(text: str, call_ids: set[str]) -> bool:
    """OpenLLMetry writes the blocks that it does not know as JSON, and lists the calls among them again."""
    block = as_dict(decoded(text))
    return "type" in block and as_str(first_of(block, "call_id", "id")) in call_ids


def _unwrapped(sent: Record, role: str) -> Message:
    if "message" in sent:
        sent = as_dict(sent["message"]) or sent
    if isinstance(inner := sent.get("content"), dict) and "parts" in inner:
        sent = inner
    if "role" not in sent and ("type" in sent or "lc" in sent):
        if "parts" not in sent and openai_responses.role_of_item(sent):
            return openai_responses.read_item(sent)
        sent = langchain.message_in(sent) or sent
    role, content = role_of(sent) or role, first_of(sent, "parts", "contents", "content")
    if role == TOOL:
        call_id = as_text(first_of(sent, "tool_call_id", "id"))
        return read_message({**sent, "role": role, "tool_call_id": call_id, "content": blocks_or_text(content)})
    if not isinstance(content, list):
        # An object is a structured prompt or answer here, and not a block.
        content = blocks_or_text(as_text(content))
    listed: Record = {name: decoded(sent[name]) for name in ("tool_calls", "function_call") if name in sent}
    message = message_of(role, content, openai_chat.calls_in(listed) if listed else [], sent.get("id"))
    if role == ASSISTANT and (thought := openai_chat.thinking_in(sent)) and not message.thinking:
        message.parts.insert(0, Thinking(thought))
    return message
