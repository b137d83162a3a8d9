"""What a request is for, by its method and the end of its path. Gateways put anything in front."""

import re
from enum import StrEnum
from typing import NamedTuple

from runreel.messages.replies import AnthropicMessage, ChatCompletion, GeminiContent, OpenAIResponse, Reply, Request
from runreel.schema.values import Record, as_dict, as_text

OPENAI, ANTHROPIC, GEMINI = VENDORS = "openai", "anthropic", "gemini"


class Kind(StrEnum):
    MODEL = "model"
    EMBEDDINGS = "embeddings"
    TOKEN_COUNT = "token_count"
    MODELS = "models"
    OTHER = "other"


class Route(NamedTuple):
    kind: Kind
    api: str = ""
    # The form of its conversation, if it has one.
    reply_type: type[Reply] | None = None

    def read_request(self, path: str, body: Record) -> Request:
        if self.reply_type:
            request = self.reply_type.read_request(as_dict(body.get("generateContentRequest")) or body)
        else:
            parameters = {name: value for name, value in body.items() if name != "model"}
            request = Request(as_text(body.get("model")), [], [], parameters)
        if self.api.startswith(GEMINI) and self.kind != Kind.MODELS:
            return request._replace(model=GeminiContent.model_in(path))
        named = _MODEL_IN_PATH.search(path)
        return request._replace(model=request.model or (named[1] or named[2] if named else ""))


def _model_route(reply_type: type[Reply]) -> Route:
    return Route(Kind.MODEL, reply_type.api, reply_type)


# On Azure, and for Claude on Vertex AI.
_MODEL_IN_PATH = re.compile(r"/deployments/([^/]+)/|/models/([^/:]+):")
_POSTS = {
    r"/chat/completions": _model_route(ChatCompletion),
    r"/responses(/compact)?": _model_route(OpenAIResponse),
    r":(generateContent|streamGenerateContent)": _model_route(GeminiContent),
    r"/messages/count_tokens": Route(Kind.TOKEN_COUNT, ANTHROPIC, AnthropicMessage),
    r"/responses/input_tokens": Route(Kind.TOKEN_COUNT, OPENAI, OpenAIResponse),
    r":countTokens": Route(Kind.TOKEN_COUNT, GEMINI, GeminiContent),
    r"/embeddings": Route(Kind.EMBEDDINGS, OPENAI),
    r":(embedContent|batchEmbedContents)": Route(Kind.EMBEDDINGS, GEMINI),
}
_MESSAGES = re.compile(r"(/messages|/anthropic/models/[^/]+:(rawPredict|streamRawPredict))/?$")
_MODELS = re.compile(r"/models(/[^/]+)?/?$")


def route_of(method: str, path: str, vendor: str) -> Route:
    if method == "GET" and _MODELS.search(path):
        return Route(Kind.MODELS, vendor)
    if method != "POST":
        return Route(Kind.OTHER)
    # OpenAI's Assistants API has messages too.
    if _MESSAGES.search(path) and "/threads/" not in path:
        return _model_route(AnthropicMessage)
    return next((route for end, route in _POSTS.items() if re.search(f"{end}/?$", path)), Route(Kind.OTHER))
