"""Writes a reply in each API's form: from a message if it was recorded in another, and as a stream if one is wanted."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from runreel.messages.message import Message
from runreel.messages.replies import AnthropicMessage, ChatCompletion, GeminiContent, OpenAIResponse, Reply
from runreel.messages.usage import Usage
from runreel.rerun.writers import anthropic_message, chat_completion, gemini_content, openai_response
from runreel.schema.values import Record


class Writer(NamedTuple):
    reply_type: type[Reply]
    # From a message, an id, the model's name, the usage and the request's body.
    whole: Callable[[Message, str, str, Usage, Record], Record]
    # From a whole reply and the request's body.
    chunks: Callable[[Record, Record], Iterator[Record]]
    # The field of a whole reply that has what the model said.
    content_field: str
    # The variables in which its SDKs look for a key.
    key_names: tuple[str, ...]


_OPENAI_KEYS = ("OPENAI_API_KEY",)
WRITERS = {
    reply_type.api: Writer(reply_type, module.whole, module.chunks, field, keys)
    for reply_type, module, field, keys in (
        (ChatCompletion, chat_completion, "choices", _OPENAI_KEYS),
        (OpenAIResponse, openai_response, "output", _OPENAI_KEYS),
        (AnthropicMessage, anthropic_message, "content", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")),
        (GeminiContent, gemini_content, "candidates", ("GEMINI_API_KEY", "GOOGLE_API_KEY")),
    )
}
