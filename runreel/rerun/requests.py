"""A request in no provider's form and without its noise, so that two can be compared."""

import base64
import binascii
import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from runreel.messages.attachments import inline_data
from runreel.messages.definitions import read_definitions
from runreel.messages.message import ASSISTANT, SYSTEM, USER, Media, Message, Part, Text, ToolCall, ToolResult, Unknown
from runreel.messages.message import arguments_object as object_of
from runreel.messages.parameters import CONTINUING_FIELDS, read_parameters
from runreel.messages.replies import Request
from runreel.messages.sent import read_sent
from runreel.proxy.routes import Kind
from runreel.recording.providers.requests import without_credentials
from runreel.redaction import redactor_for
from runreel.rerun.folders import Folders
from runreel.rerun.noise import Found, Noise
from runreel.schema.blobrefs import parse_ref
from runreel.schema.hashes import short_hash
from runreel.schema.values import Json, Record, as_dict, as_str, as_text, clean, first_of, map_strings, unpacked

# The kinds of entry, besides the system's and the user's words.
SAID, CALLED, RESULT, FAILED, FILE, TOOL, SETTING = "said", "called", "result", "failed", "file", "tool", "setting"
# They name a user, a session or a cache, and do not bear on the reply.
_NOISY_SETTINGS = {*CONTINUING_FIELDS, "thread", "prompt_cache_key", "client_metadata", "metadata", "user", "labels"}
_NOISY_SETTINGS |= {"safety_identifier", "cache_control", "session_id", "user_prompt_id"}
# In which Gemini's clients wrap a result, since that API takes only an object.
_WRAPPERS = ("output", "result", "content", "error")


class Entry(NamedTuple):
    """One piece of a request: a message's words, a call, a result, a tool's definition or a setting."""

    kind: str
    # Of a tool or a setting. A result seldom names its tool.
    name: str
    text: str
    noise: tuple[Found, ...] = ()
    # Pairs a result with its call. It is never compared.
    call_id: str = ""


@dataclass
class Asked:
    entries: list[Entry]
    settings: list[Entry]
    # None if it was not recorded.
    has_tools: bool | None
    # What names earlier turns that only the provider holds, or a route that is no model call.
    root: str = ""

    @cached_property
    def place(self) -> int:
        """The model's own earlier words and calls. Clients cut and join words in their own ways."""
        words = "".join("".join([entry.text for entry in self.entries if entry.kind == SAID]).split())
        return short_hash(self.root, words, [entry[1:3] for entry in self.entries if entry.kind == CALLED])

    @cached_property
    def prompt(self) -> str | None:
        """The newest user text."""
        return next((entry.text for entry in reversed(self.entries) if entry.kind == USER), None)

    @property
    def noise(self) -> Iterator[Found]:
        return chain.from_iterable(entry.noise for entry in self.entries)


class RequestReader:
    """For one side: the recording, or the program now. Each request repeats the last, so what is read is kept."""

    def __init__(self, noise: Noise, folders: Folders, is_recorded: bool) -> None:
        self._noise, self._folders, self._is_recorded = noise, folders, is_recorded
        self._by_digest: dict[int, list[Entry]] = {}
        # With the value itself, which keeps its identity from being used again.
        self._by_identity: dict[int, tuple[Json, list[Entry]]] = {}

    def read(self, request: Request, earlier: Iterable[Entry] = (), root: str = "") -> Asked:
        """`earlier` are the turns that the provider held for it."""
        own = [entry for message in request.messages for entry in self._of_message(message)]
        held = [entry for entry in earlier if entry.kind != SYSTEM]
        opening = next((at for at, entry in enumerate(own) if entry.kind != SYSTEM), len(own))
        entries = [*own[:opening], *held, *own[opening:]]
        has_tools = bool(request.tools) or any(entry.kind == TOOL for entry in entries)
        return Asked(entries, self._settings(request), has_tools, root)

    def read_lookup(self, api: str, kind: str, path: str, request: Request) -> Asked:
        """Embeddings, a token count or a model list. With no conversation, all of the request is its prompt."""
        root = f"{api} {kind}" + (path.rpartition("/models")[2].rstrip("/") if kind == Kind.MODELS else "")
        if request.messages:
            return replace(self.read(request, root=root), has_tools=None)
        fields = {"model": request.model} | self._masked(without_credentials(request.parameters))
        asked = {name: value for name, value in fields.items() if name not in _NOISY_SETTINGS}
        return Asked([self._entry(USER, "", asked)], [], None, root)

    def of_reply(self, reply: Message) -> list[Entry]:
        return list(self.of_parts(ASSISTANT, reply.parts))

    def _of_message(self, message: Json) -> list[Entry]:
        if known := self._by_identity.get(id(message)):
            return known[1]
        if (digest := short_hash(message)) not in self._by_digest:
            read = read_sent(self._masked(message))
            self._by_digest[digest] = list(self.of_parts(read.role, read.parts))
        if self._is_recorded:
            self._by_identity[id(message)] = (message, self._by_digest[digest])
        return self._by_digest[digest]

    def of_parts(self, role: str, parts: Iterable[Part]) -> Iterator[Entry]:
        for part in parts:
            # The agent runs some built-in tools itself. The others are the provider's business.
            if part.provider_only and "call_id" not in part.source:
                continue
            match part:
                case Text() if part.text.strip():
                    yield self._entry({ASSISTANT: SAID, SYSTEM: SYSTEM}.get(role, USER), "", part.text)
                case ToolCall():
                    yield self._entry(CALLED, part.name, _plain(object_of(part.arguments)), part.id)
                case ToolResult():
                    yield self._entry(RESULT, part.name, _result_in(part), part.call_id)
                    yield from [Entry(FAILED, "", "failed", (), part.call_id)] if part.is_error else ()
                    yield from map(_file, part.attachments or ())
                case Media() if role != ASSISTANT:
                    yield from map(_file, part.attachments)
                case Unknown() if part.source_type == "additional_tools":
                    yield from self._tools(part.source.get("tools"))
                case Unknown() if role == USER:
                    yield Entry(FILE, "", f"{part.source_type} {short_hash(part.source):x}")

    def _settings(self, request: Request) -> list[Entry]:
        if (digest := short_hash(request.model, request.tools, request.parameters)) in self._by_digest:
            return self._by_digest[digest]
        tools, parameters = map(self._masked, map(without_credentials, (request.tools, request.parameters)))
        fields = {"model": request.model} | read_parameters(parameters)
        if thinking := as_dict(fields.get("thinking")):
            # A change-over adds it.
            fields["thinking"] = {name: value for name, value in thinking.items() if name != "block_binding"}
        settings = [self._entry(SETTING, name, fields[name]) for name in sorted(fields.keys() - _NOISY_SETTINGS)]
        self._by_digest[digest] = [*settings, *sorted(self._tools(tools))]
        return self._by_digest[digest]

    def _tools(self, tools: Json) -> Iterator[Entry]:
        for tool in read_definitions(tools):
            rest = tool.schema or {name: value for name, value in tool.source.items() if name != "cache_control"}
            yield self._entry(TOOL, tool.name, f"{tool.description}\n{_spelt(rest)}")

    def _masked(self, value: Json) -> Json:
        """As a log would hold it, so that a secret is neither a difference nor printed in one."""
        return value if self._is_recorded else redactor_for().value(clean(value))

    def _entry(self, kind: str, name: str, value: Json, call_id: str = "") -> Entry:
        if self._folders.moves:
            value = map_strings(value, self._as_here)
        return Entry(kind, name, *self._noise.without(_spelt(value).strip()), call_id)

    def _as_here(self, text: str) -> str:
        return self._folders.settled(self._folders.moved(text) if self._is_recorded else text)


class HeldTurns:
    """The turns that a provider keeps under an id, so that a request which names one has its true place."""

    def __init__(self, reader: RequestReader) -> None:
        self._reader = reader
        self._by_id: dict[str, tuple[Asked, list[Entry]]] = {}

    def read(self, request: Request) -> Asked:
        if (name := _held_under(request)) not in self._by_id:
            # A program may open a new `conversation` for each run.
            return self._reader.read(request, root="" if request.parameters.get("conversation") else name)
        earlier, reply = self._by_id[name]
        return self._reader.read(request, [*earlier.entries, *reply], earlier.root)

    def keep(self, request: Request, asked: Asked, reply_id: str, reply: Message) -> None:
        name = _held_under(request) if request.parameters.get("conversation") else reply_id
        if name:
            self._by_id[name] = asked, self._reader.of_reply(reply)


def _held_under(request: Request) -> str:
    named = first_of(request.parameters, *CONTINUING_FIELDS)
    return as_text(first_of(named, "id") or named or first_of(request.parameters.get("thread"), "previous_message_id"))


def _spelt(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1, sort_keys=True)


def _plain(value: Json) -> Json:
    """A client in another language gives 1.0 back as 1."""
    if isinstance(value, dict):
        return {name: _plain(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _result_in(result: ToolResult) -> Json:
    content = unpacked(result.content)
    if isinstance(content, dict) and len(content) == 1 and next(iter(content)) in _WRAPPERS:
        content = unpacked(next(iter(content.values())))
    return "" if content is None else content


def _file(attachment: Record) -> Entry:
    """By its content, which a server keeps apart under its digest."""
    url = as_str(attachment.get("url"))
    digest = ref.digest if (ref := parse_ref(url)) else ""
    if inline := inline_data(attachment):
        try:
            digest = hashlib.sha256(base64.b64decode(inline[1] + "==", altchars=b"-_")).hexdigest()
        except (binascii.Error, ValueError):
            digest = f"{short_hash(url):x}"
    return Entry(FILE, "", f"{attachment.get('type')} {digest[:12] or url}")
