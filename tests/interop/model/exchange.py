"""What a model is sent and what it answers, in no provider's form. Nothing here uses Runreel's own readers."""

import json
import uuid
from dataclasses import dataclass, field


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:22]}"


@dataclass
class Call:
    name: str
    # Text for a free-form tool of the Responses API.
    arguments: dict | str
    raises: bool = False
    id: str = field(default_factory=lambda: new_id("call"))
    namespace: str | None = None

    @property
    def json(self):
        return json.dumps(self.arguments)


@dataclass
class Reply:
    words: str = ""
    calls: list[Call] = field(default_factory=list)
    to_subagent: bool = False
    # What the user is told, if this reply ends a turn. Some frameworks take it from a call.
    answer: str | None = None


@dataclass
class Request:
    model: str
    messages: list[dict]  # As for Chat Completions
    tools: list[str]
    streamed: bool
    wants_usage: bool = True
    # What the API repeats in its reply. Some instrumentations read it only there.
    echoed: dict = field(default_factory=dict)


@dataclass
class Usage:
    input: int  # With the cache
    output: int
    cache_read: int
    cache_write: int


@dataclass
class Exchange:
    body: dict
    request: Request
    reply: Reply
    usage: Usage


def text_of(content):
    """Several blocks of text are paragraphs."""
    if isinstance(content, list):
        return "\n\n".join(part["text"] for part in content if part.get("text"))
    return content or ""


def tool_call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def pieces(text):
    """As a stream brings it: cut without regard for words or for JSON."""
    return [text[start : start + 9] for start in range(0, len(text), 9)]


def named_event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
