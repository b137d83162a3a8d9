"""Reads a message in any provider's form. Nothing here raises, whatever JSON it is given."""

from runreel.messages import anthropic, bedrock, gemini, genai, openai_chat, openai_responses, vercel
from runreel.messages.attachments import attachments_in
from runreel.messages.content import PLAIN_TEXT_TYPES, text_of, words_in
from runreel.messages.message import (
    ASSISTANT,
    SYSTEM,
    TOOL,
    USER,
    Media,
    Message,
    Part,
    Text,
    Thinking,
    ToolCall,
    Unknown,
)
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, as_text, first_of

_ROLES = {"human": USER, "ai": ASSISTANT, "model": ASSISTANT, "developer": SYSTEM, "function": TOOL}
# Each gives None for a block that is not of its form.
_PART_READERS = (anthropic.read_part, gemini.read_part, bedrock.read_part, genai.read_part, vercel.read_part)


def role_of(message: Record) -> str:
    role = ASSISTANT if message.get("object") == "response" else as_str(message.get("role")).strip().lower()
    return _ROLES.get(role, role)


def is_from_model(message: Record) -> bool:
    return ASSISTANT in (role_of(message), openai_responses.role_of_item(message))


def reply_in(response: Json) -> Record:
    """The message inside a provider's response, as it came; empty if there is none."""
    fields = as_dict(response)
    if choices := as_records(fields.get("choices")):
        return {"role": ASSISTANT} | as_dict(choices[0].get("message"))
    return {"role": ASSISTANT} | fields if first_of(fields, "content", "output", "tool_calls") else {}


def read_message(sent: Record) -> Message:
    """A message, or an item of the Responses API."""
    role = role_of(sent)
    if not role:
        return openai_responses.read_item(sent)
    if role == TOOL:
        message = Message(role, read_parts(as_list(sent.get("content"))), sent.get("id"))
        if not message.results:
            message.parts = [openai_chat.read_tool_message(sent)]
        return message
    message = message_of(
        role, first_of(sent, "content", "parts", "refusal"), openai_chat.calls_in(sent), sent.get("id")
    )
    if role == ASSISTANT and (thought := openai_chat.thinking_in(sent)):
        message.parts.insert(0, Thinking(thought))
    return message


def message_of(role: str, content: Json, calls: list[ToolCall], message_id: Json) -> Message:
    """`calls` are listed beside the content. Libraries that give them in both places repeat themselves."""
    parts = read_parts(content)
    if calls:
        parts = [*(part for part in parts if type(part) is not ToolCall or part.provider_only), *calls]
    return Message(role, parts, message_id)


def read_parts(content: Json) -> list[Part]:
    """The parts of a message's content, which is a list of blocks, one block, or text."""
    if isinstance(content, list):
        return list(map(read_part, content))
    return [] if content is None or content == "" else [read_part(content)]


def read_part(block: Json) -> Part:
    if not isinstance(block, dict):
        return Text(as_text(block))
    if "message_content" in block:
        # OpenInference wraps each block.
        block = as_dict(block["message_content"]) or block
    kind = as_str(block.get("type"))
    if kind in PLAIN_TEXT_TYPES and block.get("thought") is not True:
        return Text(_text_in(block), source=block)
    for read in _PART_READERS:
        if (part := read(kind, block)) is not None:
            return part
    if text := text_of(block) or as_str(block.get("refusal")):
        return Text(text, source=block)
    if attachments := attachments_in([block]):
        return Media(attachments, source=block)
    return Text(_text_in(block), source=block) if not kind and "text" in block else Unknown(source=block)


def _text_in(block: Record) -> str:
    text = block.get("text") or block.get("content")
    return text if isinstance(text, str) else text_of(block) or words_in(first_of(block, "content", "text"))
