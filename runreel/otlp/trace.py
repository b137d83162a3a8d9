"""Turns the spans of one trace into events, in whatever order and groups they arrive."""

import math
from collections import defaultdict
from collections.abc import Iterable

from runreel.messages.attachments import attachments_in
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, USER, Message
from runreel.messages.openai_chat import write_stored
from runreel.messages.prompts import split_task
from runreel.otlp.conventions import AGENT, CHAIN, MODEL, RETRIEVAL, TOOL, Meaning, digest, interpret
from runreel.otlp.model_calls import ModelCalls
from runreel.otlp.spans import Span
from runreel.otlp.tool_calls import ToolCalls
from runreel.otlp.tree import Node, Tree, node_of, tokens_in
from runreel.schema.event_types import EventType
from runreel.schema.events import AgentStatus, RawEvent, Sender
from runreel.schema.values import Record, as_str, as_text, present


def opening_id(trace_id: str) -> str:
    """The id of the event that says that a session holds this trace."""
    return f"{trace_id}:open"


class Trace:
    def __init__(self, trace_id: str, session_id: str, is_open: bool = False, earlier: Iterable[RawEvent] = ()) -> None:
        """`earlier` are stored events of this trace from around the time of the spans to come, in order of arrival."""
        self.id, self.session_id, self._is_open = trace_id, session_id, is_open
        # Span ids are unique only within a trace, and a session can hold many traces.
        self._prefix = digest(trace_id)
        self._tree = Tree()
        self._models = ModelCalls(self._tree)
        self._tools = ToolCalls(self._prefix)
        self._prompt_times: dict[str, int] = {}
        self._first_prompt_time = math.inf
        self._resources: list[Record] = []
        # By span: events that were taken for the main agent's, though a span above them may yet say otherwise.
        self._unowned: dict[str, dict[str, RawEvent]] = defaultdict(dict)
        self._recall(earlier)

    def _recall(self, events: Iterable[RawEvent]) -> None:
        nodes = []
        for event in events:
            if "span" in event:
                nodes.append(node := node_of(event))
                if event["type"] == EventType.LLM_CALL:
                    self._models.remember(node)
            if event["type"] == EventType.TOOL_USED:
                self._tools.remember(event)
            elif event.get("sender") == "user":
                self._is_earliest(event["id"], event["timestamp"])
            if "resource" in event:
                self._resources.append(event["resource"])
            unowned = self._unowned[as_str(event.get("spanId"))]
            if "parentActionId" in event:
                unowned.pop(event["id"], None)
            elif event["type"] != EventType.STATUS_UPDATE:
                unowned[event["id"]] = event
        self._tree.add(nodes)

    def add(self, sent: Iterable[Span]) -> list[RawEvent]:
        """The events for those spans that are new, and revisions of earlier events that now prove a subagent's."""
        unseen = {span.id: span for span in sent if span.id not in self._tree.nodes}
        spans = sorted(unseen.values(), key=lambda span: (span.start_ns, -span.end_ns))
        meanings = [interpret(span) for span in spans]
        nodes = [_node(span, meaning) for span, meaning in zip(spans, meanings, strict=True)]
        self._tree.add(nodes)
        speakers = self._count_model_calls(nodes)
        # Tool spans go first: they say more of a call than messages do, and they own their subagents.
        own = {n.id: self._tool_events(n, m) for n, m in zip(nodes, meanings, strict=True) if n.role == TOOL}
        events: list[RawEvent] = []
        for span, meaning, node in zip(spans, meanings, nodes, strict=True):
            made = own[node.id] if node.role == TOOL else self._events(node, meaning, node.id in speakers)
            self._describe(next(event for event in made if "span" in event), span, meaning)
            events += self._signed(made, node)
        return [*self._moved_below(nodes), *events, *self._statuses(nodes, meanings)]

    def _count_model_calls(self, nodes: list[Node]) -> set[str]:
        """Give model spans their calls. Returns those whose messages are to be shown: one for each call."""
        speakers = set()
        calling = [node for node in nodes if node.role in (MODEL, AGENT)]
        for node in sorted(calling, key=lambda node: -sum(1 for _ in self._tree.ancestors(node))):
            node.call_id = self._models.call_for(node, f"{self._prefix}:{node.id}")
            if node.call_id:
                if node.call_id not in self._models.with_content:
                    speakers.add(node.id)
                self._models.remember(node)
        return speakers

    def _tool_events(self, node: Node, meaning: Meaning) -> list[RawEvent]:
        outer = next((above for above in self._tree.ancestors(node) if above.role in (TOOL, AGENT, MODEL)), None)
        outer_tool = outer if outer and outer.role == TOOL else None
        events = self._tools.ran(node, meaning, outer_tool, self._tree.has_children(node))
        if not events:
            return [self._plain(node, meaning) | present(arguments=meaning.arguments, result=meaning.result)]
        node.describe_in(events[-1])
        return events

    def _events(self, node: Node, meaning: Meaning, is_speaker: bool) -> list[RawEvent]:
        stored = list(map(write_stored, meaning.inputs))
        own = (
            self._model_call(node, meaning, stored if is_speaker else [])
            if node.call_id
            else self._plain(node, meaning)
        )
        if not (meaning.inputs or meaning.outputs):
            return [own]
        if node.call_id:
            shows_prompt = shows_reply = is_speaker
        else:
            inside = (above.role in (AGENT, CHAIN, MODEL) for above in self._tree.ancestors(node))
            shows_prompt = node.role != CHAIN or not any(inside)
            # With its parent still to come, a chain may be just one link of a longer one.
            is_outermost = shows_prompt and (not node.parent_id or node.parent_id in self._tree.nodes)
            has_last_word = is_outermost or node.role not in (AGENT, CHAIN)
            shows_reply = has_last_word and node.id not in self._tree.above_content
        before = self._new_input(node, meaning, stored) if shows_prompt else []
        return [*before, own, *(self._reply(node, meaning.outputs) if shows_reply else [])]

    def _plain(self, node: Node, meaning: Meaning) -> RawEvent:
        is_retrieval = node.role == RETRIEVAL
        event = {
            "type": EventType.RETRIEVAL if is_retrieval else EventType.SPAN,
            "id": f"{self._prefix}:{node.id}:span",
        }
        event_fields = present(folded=None if is_retrieval else True, errorMsg=meaning.error)
        if node.role == MODEL:
            event_fields |= present(model=meaning.name or None, totalUsage=meaning.usage or None)
        return node.describe_in(event | event_fields | {"timestamp": node.end, "name": node.span_name})

    def _model_call(self, node: Node, meaning: Meaning, messages: list[Record]) -> RawEvent:
        event = present(
            type=EventType.LLM_CALL,
            id=node.call_id,
            timestamp=node.end,
            callId=node.call_id,
            status="success" if meaning.error is None else "error",
            errorMsg=meaning.error,
            model=(meaning.name or None) if node.role == MODEL else None,
            usage=meaning.usage or None,
            messages=messages or None,
        )
        return node.describe_in(event)

    def _new_input(self, node: Node, meaning: Meaning, stored: list[Record]) -> list[RawEvent]:
        """Events for what follows the model's last reply. The rest is history, which earlier calls have shown.

        `stored` are the same messages as an event keeps them. A prompt's id is made from that form.
        """
        messages = meaning.inputs
        end = len(messages)
        while end and messages[end - 1].role == ASSISTANT:
            end -= 1
        start = end
        while start and messages[start - 1].role != ASSISTANT:
            start -= 1
        results = [result for message in messages[start:end] if message.role != USER for result in message.results]
        events = []
        if results and meaning.may_hide_tools:
            events = self._tools.answered(node, results, messages[start - 1].calls if start else [])
        for at in range(start, end):
            message = messages[at]
            if message.role != USER or not (content := stored[at].get("content")):
                continue
            text, attachments = text_of(content).strip(), attachments_in(content)
            # The same words said again are a new message.
            repeats = sum(other.get("content") == content for other in stored[:at])
            event_id = f"{self._prefix}:{digest(text or attachments, message.id or repeats)}"
            if (text or attachments) and self._is_earliest(event_id, node.start):
                task, template = split_task(text) if node.start <= self._first_prompt_time else (text, "")
                events.append(_chat(event_id, node.start, "user", task, attachments))
                if template:
                    events.append(_chat(f"{event_id}:template", node.start, "user", template) | {"folded": True})
        return events

    def _is_earliest(self, prompt_id: str, time: int) -> bool:
        if is_earliest := time < self._prompt_times.get(prompt_id, time + 1):
            self._prompt_times[prompt_id] = time
            self._first_prompt_time = min(time, self._first_prompt_time)
        return is_earliest

    def _reply(self, node: Node, outputs: list[Message]) -> list[RawEvent]:
        events = []
        replies = [message for message in outputs if message.role == ASSISTANT]
        for number, message in enumerate(replies):
            base = f"{node.call_id or f'{self._prefix}:{node.id}'}:{number}"
            if thought := message.thinking:
                events.append(
                    {"type": EventType.EXPLANATION, "id": f"{base}:thought", "timestamp": node.end, "content": thought}
                )
            content = write_stored(message).get("content")
            text, attachments = text_of(content), attachments_in(content)
            if text.strip() or attachments:
                events.append(_chat(f"{base}:reply", node.end, "assistant", text, attachments))
        requests = [call for message in replies for call in message.calls if node.role == MODEL]
        return events + self._tools.requested(node, requests) if requests else events

    def _describe(self, event: RawEvent, span: Span, meaning: Meaning) -> None:
        kept = {"attributes": meaning.attributes, "spanEvents": meaning.events, "links": span.links}
        if span.resource not in self._resources:
            self._resources.append(span.resource)
            kept["resource"] = span.resource
        event.update((name, value) for name, value in kept.items() if value)

    def _signed(self, events: list[RawEvent], node: Node) -> list[RawEvent]:
        owner = self._tree.owner_of(node)
        signature = {**owner, "sessionId": self.session_id, "traceId": self.id, "spanId": node.id}
        for event in events:
            event |= signature
        if not owner and node.parent_id and not any(not above.parent_id for above in self._tree.ancestors(node)):
            self._unowned[node.id] = {event["id"]: event for event in events}
        return events

    def _moved_below(self, nodes: list[Node]) -> list[RawEvent]:
        moved = []
        for node in self._tree.below(nodes):
            if self._unowned.get(node.id) and (owner := self._tree.owner_of(node)):
                moved += [event | owner for event in self._unowned.pop(node.id).values()]
        for node in self._tree.below([node for node in nodes if not node.parent_id]):
            self._unowned.pop(node.id, None)
        return sorted(moved, key=lambda event: event["timestamp"])

    def _statuses(self, nodes: list[Node], meanings: list[Meaning]) -> list[RawEvent]:
        def status(event_id: str, node: Node, state: AgentStatus, error: str | None = None) -> RawEvent:
            ids = {"sessionId": self.session_id, "id": event_id, "traceId": self.id, "spanId": node.id}
            return ids | present(type=EventType.STATUS_UPDATE, timestamp=node.end, agentStatus=state, errorMsg=error)

        events = []
        if nodes and not self._is_open:
            self._is_open = True
            events.append(status(opening_id(self.id), min(nodes, key=lambda node: node.end), "running"))
        for node, meaning in zip(nodes, meanings, strict=True):
            if not node.parent_id:
                state: AgentStatus = "stopped" if meaning.error is None else "error"
                events.append(status(f"{self._prefix}:{node.id}:status", node, state, meaning.error))
        return events


def _chat(event_id: str, time: int, sender: Sender, text: str, attachments: list[Record] | None = None) -> RawEvent:
    event = {"type": EventType.CHAT, "id": event_id, "timestamp": time, "sender": sender, "content": text}
    return event | {"attachments": attachments} if attachments else event


def _node(span: Span, meaning: Meaning) -> Node:
    node = Node(span.id, span.parent_id, span.name, meaning.role, span.start, span.end, as_text(meaning.name))
    node.tokens = tokens_in(meaning.usage)
    if meaning.role == MODEL:
        node.response_id, node.has_content = meaning.provider_id, bool(meaning.inputs or meaning.outputs)
    return node
