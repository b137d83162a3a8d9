"""The parts of Google's Gemini API, which have no type. Its SDK spells their fields in two ways."""

from collections.abc import Iterable

import msgspec

from runreel.messages.attachments import inline_data
from runreel.messages.content import words_in
from runreel.messages.message import (
    ASSISTANT,
    TOOL,
    Media,
    Message,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    arguments_object,
)
from runreel.messages.tools import read_call, read_result
from runreel.schema.values import Record, as_dict, as_str, first_of, present

_CALL, _RESULT = ("functionCall", "function_call"), ("functionResponse", "function_response")
_SIGNATURE = ("thoughtSignature", "thought_signature")
_OWN_FIELDS = {"inlineData", "fileData", "executableCode", "codeExecutionResult", "toolCall", "toolResponse", "thought"}
_OWN_FIELDS |= {"inline_data", "file_data", "executable_code", "code_execution_result", *_SIGNATURE}
# Google's stand-in, for a call that another model made or whose signature is lost.
NO_SIGNATURE = "skip_thought_signature_validator"


def read_part(_kind: str, block: Record) -> Part | None:
    if result := as_dict(first_of(block, *_RESULT)):
        return msgspec.structs.replace(read_result(result), source=block)
    if call := as_dict(first_of(block, *_CALL)):
        return msgspec.structs.replace(read_call(call), source=block)
    if block.get("thought") is True:
        return Thinking(words_in(first_of(block, "content", "text")), source=block)
    if (inline := as_dict(first_of(block, "inlineData", "inline_data"))) and (data := as_str(inline.get("data"))):
        media_type = as_str(first_of(inline, "mimeType", "mime_type"))
        kind = "image" if media_type.startswith("image/") else "document"
        # The SDK writes base64 with the alphabet for URLs.
        url = f"data:{media_type};base64,{data.replace('-', '+').replace('_', '/')}"
        return Media([{"type": kind, "fileName": kind, "url": url}], source=block)
    return None


def write_messages(messages: Iterable[Message]) -> list[Record]:
    """A request's `contents`. The opening system prompt goes beside these; a later one becomes the user's words."""
    written: list[Record] = []
    last_role = ""
    unnamed: set[str] = set()
    for message in messages:
        if not (parts := list(filter(None, map(write_part, message.parts)))):
            continue
        # Gemini pairs by order too, so a call that it made with no id keeps none, and nor does its result.
        unnamed |= {call.id for call in message.calls if _lacks_id(call)}
        for fields in (as_dict(first_of(part, "functionCall", "functionResponse")) for part in parts):
            if fields.get("id") in unnamed:
                del fields["id"]
        # Of parallel calls, only the first is signed.
        if first_call := next((part for part in parts if "functionCall" in part), None):
            first_call.setdefault("thoughtSignature", NO_SIGNATURE)
        if message.role == last_role and last_role in (ASSISTANT, TOOL):
            written[-1]["parts"] += parts
        else:
            written.append({"role": "model" if message.role == ASSISTANT else "user", "parts": parts})
        last_role = message.role
    return written


def write_part(part: Part) -> Record | None:
    """None for what the API would refuse."""
    match part:
        case ToolCall(provider_only=False):
            call = {"id": part.id, "name": part.name, "args": arguments_object(part.arguments)}
            return present(functionCall=call, thoughtSignature=signature_of(part) or None)
        case ToolResult(provider_only=False):
            own = as_dict(first_of(part.source, *_RESULT))
            response = as_dict(own.get("response")) or {"error" if part.is_error else "output": part.content}
            return {"functionResponse": own | {"id": part.call_id, "name": part.name, "response": response}}
        case Part() if not part.source_type and first_of(part.source, *_OWN_FIELDS):
            return part.source
        case Text() if part.text.strip():
            return {"text": part.text}
        case Media() if inline := inline_data(part.attachments[0]):
            return {"inlineData": {"mimeType": inline[0], "data": inline[1]}}
    return None


def signature_of(call: ToolCall) -> str:
    in_openai_form = as_dict(as_dict(call.source.get("extra_content")).get("google"))
    return as_str(first_of(call.source, *_SIGNATURE) or first_of(in_openai_form, *_SIGNATURE))


def _lacks_id(call: ToolCall) -> bool:
    own = first_of(call.source, *_CALL)
    return bool(own) and not first_of(own, "id")
