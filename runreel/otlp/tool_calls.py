"""Counts each tool call once. It can be seen three times: in a reply, as a span, and in the next input."""

from collections import defaultdict

import msgspec

from runreel.messages.message import ToolCall, ToolResult
from runreel.otlp.conventions import Meaning
from runreel.otlp.tree import Node, node_of
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_count, as_str, present

# A shorter call is over before anyone could watch it run, and is stored as one event.
_WATCHED_MS = 500


class _SeenCall(msgspec.Struct, eq=False):
    # What the ids of its events begin with.
    stem: str
    action_id: str
    name: str
    arguments: Json = None
    # The time of its latest event.
    time: int = 0
    has_start: bool = False
    has_result: bool = False
    span: Node | None = None

    @property
    def is_unnamed(self) -> bool:
        """Whether we had to make up its id, so that only its name and time can match it."""
        return self.action_id == self.stem


class ToolCalls:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._by_stem: dict[str, _SeenCall] = {}
        self._by_id: dict[str, list[_SeenCall]] = defaultdict(list)
        self._by_name: dict[str, list[_SeenCall]] = defaultdict(list)
        self._unnamed: dict[str, list[_SeenCall]] = defaultdict(list)

    def remember(self, event: RawEvent) -> None:
        stem = as_str(event.get("id")).rpartition(":")[0]
        name = as_str(event.get("toolName") or event.get("tool"))
        call = self._by_stem.get(stem) or self._file(_SeenCall(stem, as_str(event.get("actionId")), name))
        call.arguments = event.get("arguments", call.arguments)
        call.time = max(call.time, event["timestamp"])
        call.has_start |= event.get("status") == "start"
        call.has_result |= event.get("status") != "start"
        if "span" in event:
            call.span = node_of(event)

    def ran(self, node: Node, meaning: Meaning, outer: Node | None, has_children: bool) -> list[RawEvent]:
        """The events of a tool span, its result last; none if `outer` or another span records the same call."""
        named = self._by_id[meaning.provider_id] if meaning.provider_id else []
        twins = (c.span for c in named if c.span and (c.span.contains(node) or node.contains(c.span)))
        is_wrapped = outer and outer.call_id and outer.name == node.name and not meaning.provider_id
        if twin := outer if is_wrapped else next((span for span in twins if span.name == node.name), None):
            node.call_id = twin.call_id
            return []
        waiting = [call for call in self._candidates(meaning.provider_id, node.name) if not call.span]
        call = _nearest(waiting, meaning.arguments, node.start) or self._new(meaning.provider_id, node.name, node.id)
        is_watched = has_children or node.end - node.start >= _WATCHED_MS
        events = [self._start(call, meaning.arguments, node.start)] if is_watched and not call.has_start else []
        result = present(
            status="success" if meaning.error is None else "error",
            arguments=None if call.has_start and meaning.arguments == call.arguments else meaning.arguments,
            result=meaning.result,
            errorMsg=meaning.error,
        )
        call.span, node.call_id = node, call.action_id
        call.arguments = result.get("arguments", call.arguments)
        # The latest result stands, and one that was taken from a model's input must not outrank the span's.
        return [*events, self._result(call, result, max(node.end, call.time if call.has_result else 0))]

    def requested(self, model: Node, requests: list[ToolCall]) -> list[RawEvent]:
        events, taken = [], set()
        for number, request in enumerate(requests):
            name, arguments = request.name, request.arguments
            later = [
                call
                for call in self._candidates(request.id, name)
                if call not in taken and (call.time > model.start or (call.time == model.start and call.span))
            ]
            call = _nearest(later, arguments, model.end) or self._new(request.id, name, f"{model.id}.{number}")
            taken.add(call)
            if not call.has_start:
                time = min(model.end, call.span.start) if call.span else model.end
                events.append(self._start(call, arguments, time) | {"callId": model.call_id})
            elif call.arguments is None and arguments is not None and call.span:
                events.append(self._start(call, arguments, min(model.end, call.span.start)))
        return events

    def answered(self, model: Node, results: list[ToolResult], requests: list[ToolCall]) -> list[RawEvent]:
        """`results` end a model's input, and `requests` are the calls of the reply before them."""
        events, taken = [], set()
        for number, result in enumerate(results):
            call_id = result.call_id
            by_id = [request for request in requests if call_id and request.id == call_id]
            request = next(iter(by_id or requests[number:]), None)
            if not (request or call_id):
                continue
            name, arguments = (request.name, request.arguments) if request else ("", None)
            call_id = call_id or (request.id if request else "")
            earlier = [c for c in self._candidates(call_id, name) if c not in taken and c.time <= model.end]
            call = _nearest(earlier, arguments, model.start) or self._new(call_id, name, f"{model.id}-{number}")
            taken.add(call)
            if not call.has_result:
                fields = present(arguments=None if call.has_start else arguments, result=result.content)
                fields["status"] = "error" if result.is_error else "success"
                call.arguments = arguments
                events.append(self._result(call, fields, max(model.start, call.time)))
        return events

    def _candidates(self, call_id: str, name: str) -> list[_SeenCall]:
        if not call_id:
            return self._by_name[name]
        return self._by_id[call_id] or self._unnamed[name]

    def _new(self, call_id: str, name: str, origin: str) -> _SeenCall:
        if not call_id:
            return self._file(_SeenCall(f"{self._prefix}:{origin}", f"{self._prefix}:{origin}", name))
        # Some models give every call the same id.
        uses = [as_count(call.stem.rpartition(":")[2]) or 0 for call in self._by_id[call_id]]
        return self._file(_SeenCall(f"{self._prefix}:{call_id}:{max(uses, default=0) + 1}", call_id, name))

    def _file(self, call: _SeenCall) -> _SeenCall:
        self._by_stem[call.stem] = call
        self._by_id[call.action_id].append(call)
        self._by_name[call.name].append(call)
        if call.is_unnamed:
            self._unnamed[call.name].append(call)
        return call

    def _start(self, call: _SeenCall, arguments: Json, time: int) -> RawEvent:
        call.has_start, call.arguments = True, arguments
        return _event(call, "start", time) | present(status="start", arguments=arguments)

    def _result(self, call: _SeenCall, fields: Record, time: int) -> RawEvent:
        call.has_result = True
        return _event(call, "result", time) | fields


def _event(call: _SeenCall, part: str, time: int) -> RawEvent:
    call.time = max(call.time, time)
    fields = {"type": EventType.TOOL_USED, "id": f"{call.stem}:{part}", "timestamp": time, "actionId": call.action_id}
    return fields | present(tool=call.name or None)


def _nearest(calls: list[_SeenCall], arguments: Json, time: int) -> _SeenCall | None:
    return min(calls, key=lambda call: (call.arguments != arguments, abs(call.time - time))) if calls else None
