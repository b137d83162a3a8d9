"""Splits a span into its node and its content."""

from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from runreel.messages.attachments import attachments_in
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, TOOL, USER, Message, Text, ToolCall, ToolResult
from runreel.messages.openai_chat import write_stored
from runreel.messages.prompts import INJECTED, split_task
from runreel.messages.telemetry import read_messages
from runreel.otlp.conventions import EXPORT_MARK, LOG_RECORDS_MARK, Role, digest, session_named_by
from runreel.otlp.interpreting import interpret
from runreel.otlp.meaning import Meaning
from runreel.otlp.nodes import Mention, Node, Prompt, Reply
from runreel.otlp.spans import REMOTE_PARENT, Span
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_dict, as_records, as_text, present

# The fields of each event that a span could add, by the name of that part.
Parts = dict[str, Record]
OWN, ARGUMENTS = "own", "arguments"

# smolagents' own roles, and what it sends them as.
_SENT_AS = {"tool-call": ASSISTANT, "tool-response": USER}
# How Google ADK tells an agent what another did before it.
_RETOLD = "For context:"
# OpenInference writes the Responses API's built-in tools as calls with these names.
_PROVIDERS_TOOLS = {
    f"{name}_call" for name in ("web_search", "file_search", "code_interpreter", "image_generation", "mcp")
}
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Arrival(NamedTuple):
    node: Node
    parts: Parts


def arrival_of(span: Span, seed: int = 0) -> Arrival:
    """Digests that are stored need a secret `seed`, or they could confirm a guess at something masked."""
    meaning = interpret(span)
    name = session_named_by(span)
    node = Node(
        trace_id=span.trace_id,
        id=span.id,
        start=span.start_ns // 1000,
        end=span.end_ns // 1000,
        name=span.name,
        parent_id=span.parent_id,
        role=meaning.role,
        outcome=meaning.outcome,
        has_remote_parent=bool(span.parent_id) and span.flags & REMOTE_PARENT == REMOTE_PARENT,
        is_named=bool(name),
        conversation=name,
        flaws=meaning.flaws,
        model=meaning.model,
        usage=dict(meaning.usage),
        is_running_total=meaning.is_running_total,
    )
    kept = {
        "attributes": meaning.attributes,
        "spanEvents": meaning.events,
        "links": span.links,
        "resource": span.resource,
    }
    parts = {OWN: meaning.fields | {name: value for name, value in kept.items() if value}}
    splitter = _Splitter(node, parts, seed)
    if node.role == Role.TOOL:
        node.ran = Mention(meaning.provider_id, meaning.name, splitter.of_arguments(meaning.arguments))
        node.is_name_guessed = meaning.is_name_guessed
        parts[ARGUMENTS] = present(arguments=meaning.arguments)
    elif node.role == Role.AGENT:
        node.agent = meaning.name
    elif node.role == Role.MODEL:
        _describe_call(node, parts[OWN], span, meaning)
    # Our own exports have a span for every step.
    splitter.take_input(meaning.inputs, may_hide_tools=node.role == Role.MODEL and not span.resource.get(EXPORT_MARK))
    splitter.take_output(meaning.outputs)
    return Arrival(node, parts)


def parts_in(own: RawEvent, node: Node) -> Parts:
    """Those that a span's own event still holds: a call's input, and all that an agent or a chain said."""
    attributes, events = as_dict(own.get("attributes")), as_records(own.get("spanEvents"))
    events = [
        event for event in events if isinstance(event.get("name"), str) and isinstance(event.get("attributes"), dict)
    ]
    if node.role != Role.MODEL:
        return arrival_of(
            Span(node.trace_id, node.id, "", node.name, 0, 0, False, "", attributes, events, [], {})
        ).parts
    parts: Parts = {}
    blank = Node(trace_id=node.trace_id, id=node.id, start=0, end=0)
    _Splitter(blank, parts, 0).take_input(read_messages(own.get("messages"), USER), may_hide_tools=True)
    return parts


def _describe_call(node: Node, own: Record, span: Span, meaning: Meaning) -> None:
    node.scope = digest(span.scope)[:4] if span.scope else ""
    node.response_id, node.is_from_logs = meaning.provider_id, LOG_RECORDS_MARK in span.attributes
    if messages := [write_stored(message) for message in _as_sent(meaning.inputs) if message.parts]:
        own["messages"] = messages
        node.sent = -len(messages) if "inputCut" in own else len(messages)


def _as_sent(messages: list[Message]) -> list[Message]:
    """smolagents' spans show its history before it is made into plain text, with neighbours of one role joined."""
    if not any(message.role in _SENT_AS for message in messages):
        return messages
    sent: list[Message] = []
    for message in messages:
        role, others = _SENT_AS.get(message.role, message.role), [p for p in message.parts if type(p) is not Text]
        if sent and sent[-1].role == role:
            earlier = sent.pop()
            sent.append(Message(role, [Text(f"{earlier.text}\n{message.text}"), *earlier.parts[1:], *others]))
        else:
            sent.append(Message(role, [Text(message.text), *others]))
    return sent


class _Splitter:
    def __init__(self, node: Node, parts: Parts, seed: int) -> None:
        self._node, self._parts, self._seed = node, parts, seed

    def of_arguments(self, arguments: Json) -> str:
        """Of the values alone, since some spans have a tool's one argument without its name."""
        if arguments is None:
            return ""
        values = arguments.values() if isinstance(arguments, dict) else [arguments]
        return self._of_text("\0".join(sorted(v if isinstance(v, str) else _sorted_json(v) for v in values)))

    def _of_text(self, text: str) -> str:
        return xxh3_64_hexdigest(text.encode(errors="replace"), self._seed)[:8]

    def take_input(self, messages: list[Message], may_hide_tools: bool) -> None:
        """What follows the model's last reply. The rest is history, which earlier calls have shown."""
        end = len(messages)
        # What ends an input as the model's own words is a prefill.
        while end and messages[end - 1].role == ASSISTANT and messages[end - 1].parts:
            end -= 1
        start = end
        while start and messages[start - 1].role not in (ASSISTANT, "tool-call"):
            start -= 1
        first = start
        while first and messages[first - 1].role == ASSISTANT:
            first -= 1
        requests = [call for message in messages[first:start] for call in message.calls]
        for at in range(start, end):
            if messages[at].role == USER:
                self._take_prompt(messages, at)
            elif messages[at].role == TOOL and may_hide_tools:
                for result in messages[at].results:
                    self._take_result(result, requests, at)

    def _take_prompt(self, messages: list[Message], at: int) -> None:
        message = messages[at]
        content = write_stored(message).get("content")
        text, attachments = text_of(content).strip(), attachments_in(content)
        if not (text or attachments):
            return
        # The same words said again are a new message.
        repeats = sum(other.role == USER and other.text == message.text for other in messages[:at])
        prompt_id = digest(text or attachments, message.id or repeats)
        task, template = split_task(text)
        is_context = text.startswith(_RETOLD) or (text.startswith(INJECTED) and text.endswith(">") and not template)
        self._node.prompts.append(Prompt(prompt_id, self._of_text(text), is_context, bool(template)))
        self._node.texts[prompt_id] = task
        self._parts[f"prompt:{prompt_id}"] = present(content=task, attachments=attachments)
        self._parts[f"template:{prompt_id}"] = {"content": template}

    def _take_result(self, result: ToolResult, requests: list[ToolCall], place: int) -> None:
        alike = [request for request in requests if result.call_id in ("", request.id)]
        request = next((each for each in alike if each.name == result.name), next(iter(alike), None))
        if request:
            requests.remove(request)
        elif not result.call_id:
            return
        name, arguments = (request.name, request.arguments) if request else (result.name, None)
        call_id, number = request.id if request else result.call_id, len(self._node.told)
        self._node.told.append(Mention(call_id, name, self.of_arguments(arguments), place, bool(result.is_error)))
        self._parts[f"told:{number}"] = present(result=result.content)
        self._parts[f"told-arguments:{number}"] = present(arguments=arguments)

    def take_output(self, messages: list[Message]) -> None:
        node, parts = self._node, self._parts
        replies = [message for message in messages if message.role == ASSISTANT]
        results = {p.call_id: p for message in messages for p in message.parts if type(p) is ToolResult}
        for number, message in enumerate(replies):
            content = write_stored(message).get("content")
            text, attachments = text_of(content), attachments_in(content)
            words = self._of_text(text.strip()) if text.strip() or attachments else ""
            later = (call.id for each in replies[number:] for call in each.calls if node.role != Role.MODEL)
            node.replies.append(Reply(words, bool(message.thinking), next(later, "")))
            parts[f"thought:{number}"] = {"content": message.thinking}
            parts[f"reply:{number}"] = present(content=text, attachments=attachments)
            for call in (part for part in message.parts if type(part) is ToolCall and node.role == Role.MODEL):
                self._take_request(call, call.result or results.get(call.id))
        if not any(reply.words or reply.has_thought for reply in node.replies):
            node.replies = []

    def _take_request(self, call: ToolCall, result: ToolResult | None) -> None:
        node, mention = self._node, Mention(call.id, call.name, self.of_arguments(call.arguments))
        # The agent answers some of a provider's built-in tools itself, and those calls have an id of their own.
        if result or call.name in _PROVIDERS_TOOLS or (call.provider_only and "call_id" not in call.source):
            mention.name, mention.is_error = call.name.removesuffix("_call"), bool(result and result.is_error)
            content = present(arguments=call.arguments, result=(result and result.content) or None)
            self._parts[f"provider-ran:{len(node.provider_ran)}"] = content
            node.provider_ran.append(mention)
        else:
            self._parts[f"ask:{len(node.asks)}"] = present(arguments=call.arguments)
            node.asks.append(mention)


def _sorted_json(value: Json) -> str:
    try:
        return _encode_sorted(value).decode()
    except (UnicodeError, OverflowError):
        return as_text(value)
