"""Each API's request and reply. A reply is put together as the provider gives it whole, even if it was streamed."""

import re

from runreel.messages.replies.anthropic_message import AnthropicMessage
from runreel.messages.replies.chat_completion import ChatCompletion
from runreel.messages.replies.gemini_content import GeminiContent
from runreel.messages.replies.openai_response import OpenAIResponse
from runreel.messages.replies.reply import Reply, Request

__all__ = [
    "AnthropicMessage",
    "ChatCompletion",
    "GeminiContent",
    "OpenAIResponse",
    "Reply",
    "Request",
    "reply_type_for",
]

_TYPES = (ChatCompletion, OpenAIResponse, AnthropicMessage, GeminiContent)


def reply_type_for(path: str) -> type[Reply] | None:
    """For a POST to this path, which is relative to the client's base URL."""
    return next((kind for kind in _TYPES if re.fullmatch(kind.route, path.partition("?")[0])), None)
